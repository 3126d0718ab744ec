headrace_add_filter_module(kResamplerModule parameters.h samples.cl resampler.cl)
