headrace_add_filter_module(kResamplerModule parameters.h samples.cl resampler.cl)
headrace_add_filter_module(kLineStoreModule lines/ring.h lines/parameters.h lines/kernels.cl)
