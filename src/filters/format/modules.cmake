headrace_add_filter_module(kConverterModule
  ../common/parameters.h ../common/samples.cl parameters.h converter.cl)
