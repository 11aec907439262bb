include "batch/slices.pxd"
include "batch/batch_vocabulary.pxd"
include "batch/bags.pxd"
include "batch/matrix_columns.pxd"
