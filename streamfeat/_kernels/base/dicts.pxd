"""A transform's result, which otherwise spends much of its time growing."""

cdef extern from "Python.h":
    """
    #if PY_VERSION_HEX < 0x030F0000 && !defined(PYPY_VERSION)  /* the versions known to have it */
    #define streamfeat_roomy_dict(size) _PyDict_NewPresized(size)
    #else
    #define streamfeat_roomy_dict(size) PyDict_New()
    #endif
    """
    dict roomy_dict "streamfeat_roomy_dict"(Py_ssize_t size)
