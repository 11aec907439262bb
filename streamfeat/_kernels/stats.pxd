include "stats/knn/points.pxd"
include "stats/knn/id_array.pxd"
include "stats/knn/neighbors.pxd"
include "stats/knn/reservoir.pxd"
