# Only other kernels call this one, through snapshots.pxd.
