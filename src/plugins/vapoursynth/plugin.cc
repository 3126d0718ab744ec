// The plug-in's functions, and their arguments, which are made from the filters' descriptors.

#include "graph/registry.h"
#include "plugins/vapoursynth/filter_node.h"

namespace headrace::vapoursynth {
namespace {

constexpr std::array kFunctions{"Deinterlace", "Denoise", "Dejitter", "Dropouts", "Restore"};

// A filter's own, and those of the job that choose the device.
std::vector<Option> options_of(const FilterDescriptor& descriptor) {
  const std::unique_ptr<Filter> filter = descriptor.make();
  OptionTable own;
  graph::declare_options(descriptor, *filter, own);
  std::vector<Option> all(own.all().begin(), own.all().end());
  const graph::JobOptions placement({});
  std::ranges::copy(placement.table.all(), std::back_inserter(all));
  std::erase_if(all, [](const Option& option) { return option.scope != Option::Scope::anywhere; });
  return all;
}

std::string argument_for(const Option& option) {
  std::string name = option.name;
  std::ranges::replace(name, '-', '_');
  return name;
}

// Python makes text of any value for `data`, so an option of words or numbers takes either.
std::string_view type_for(const Option& option) {
  switch (option.type) {
    case Option::Type::flag:
    case Option::Type::integer: return "int";
    case Option::Type::number: return "float";
    case Option::Type::numbers:
    case Option::Type::sides: return "data[]";
    default: return "data";
  }
}

Setting::Value value_of(const Option& option, const VSMap* arguments, const VSAPI& api) {
  const std::string name = argument_for(option);
  const char* key = name.c_str();
  if (option.type == Option::Type::flag) return api.mapGetInt(arguments, key, 0, nullptr) != 0;
  if (option.type == Option::Type::integer)
    return static_cast<double>(api.mapGetInt(arguments, key, 0, nullptr));
  if (option.type == Option::Type::number) return api.mapGetFloat(arguments, key, 0, nullptr);
  std::vector<std::string_view> parts(api.mapNumElements(arguments, key));
  for (int i = 0; i < std::ssize(parts); ++i) parts[i] = api.mapGetData(arguments, key, i, nullptr);
  return fmt::format("{}", fmt::join(parts, option.type == Option::Type::sides ? "x" : ","));
}

graph::Step step_for(const char* function, const VSMap* arguments, const VSAPI& api) {
  graph::Step step{&graph::find_filter(function)};
  const std::vector<Option> options = options_of(*step.descriptor);
  for (const Option& option : options) {
    if (api.mapNumElements(arguments, argument_for(option).c_str()) > 0)
      step.settings.push_back({option.name, value_of(option, arguments, api)});
  }
  // A clip's length must be known at once, and finding film would take reading all of it.
  const auto says_what_it_is = [](const Setting& given) {
    return given.option == "content" ||
           ((given.option == "cadence" || given.option == "film-rate") && given.text() != "auto");
  };
  if (std::ranges::count(options, "content", &Option::name) > 0 &&
      std::ranges::none_of(step.settings, says_what_it_is))
    step.settings.push_back({"content", "video"});
  return step;
}

void VS_CC create(const VSMap* arguments, VSMap* results, void* name, VSCore* core,
                  const VSAPI* api) {
  const auto* function = static_cast<const char*>(name);
  try {
    const FilterNode::SharedNode input(api->mapGetNode(arguments, "clip", 0, nullptr),
                                       api->freeNode);
    FilterNode* node = std::make_unique<FilterNode>(Core{api, core}, function, input,
                                                    step_for(function, arguments, *api))
                           .release();
    const VSFilterDependency dependency{input.get(), rpGeneral};
    api->createVideoFilter(
        results, function, &node->info(),
        [](int number, int reason, void* self, void** state, VSFrameContext* context, VSCore*,
           const VSAPI*) {
          return static_cast<FilterNode*>(self)->get_frame(number, reason, state, context);
        },
        [](void* self, VSCore*, const VSAPI*) { delete static_cast<FilterNode*>(self); },
        fmParallel, &dependency, 1, node, core);
  } catch (const std::exception&) {
    api->mapSetError(results, failure_of(function).c_str());
  }
}

}  // namespace
}  // namespace headrace::vapoursynth

VS_EXTERNAL_API(void) VapourSynthPluginInit2(VSPlugin* plugin, const VSPLUGINAPI* api) {
  using namespace headrace::vapoursynth;
  api->configPlugin(
      "org.headrace.headrace", "headrace", "Deinterlacing and restoring, on a GPU or the CPU",
      VS_MAKE_VERSION(HEADRACE_MAJOR, HEADRACE_MINOR), VAPOURSYNTH_API_VERSION, 0, plugin);
  for (const char* function : kFunctions) {
    std::string signature = "clip:vnode;";
    for (const headrace::Option& option : options_of(headrace::graph::find_filter(function)))
      signature += fmt::format("{}:{}:opt;", argument_for(option), type_for(option));
    api->registerFunction(function, signature.c_str(), "clip:vnode;", create,
                          const_cast<char*>(function), plugin);
  }
}
