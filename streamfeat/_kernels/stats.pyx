"""The mutual information of two variables, and CMIM."""

include "stats/knn/neighbors.pyx"
include "stats/knn/reservoir.pyx"
include "stats/knn/stream.pyx"
include "stats/mutual_info.pyx"
include "stats/cmim.pyx"
