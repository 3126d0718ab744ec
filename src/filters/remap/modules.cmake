headrace_add_filter_module(kRemapFloat32Module float32.cl parameters.h kernels.cl)
headrace_add_filter_module(kRemapFloat64Module float64.cl parameters.h kernels.cl)
