#include "api/job.h"

#include "api/frames.h"
#include "api/program.h"
#include "graph/registry.h"
#include "io/frames/sparse_file.h"

namespace headrace::v2 {
namespace {

void require_no_nul(const std::string& text) {
  if (text.find('\0') != std::string::npos) refuse("'{}' goes on after a NUL", text.c_str());
}

// Copies of a job share their settings until one of them changes.
std::vector<graph::Step>& to_change(std::shared_ptr<Request>& request, const Job& job) {
  if (request.use_count() != 1) request = std::make_shared<Request>(request_of(job));
  return request->steps;
}

// Contents in place of a file, for an option of that type. Messages call them <option>.
void add_contents(graph::Step& step, const std::string& option, const std::string& key,
                  Option::Type type,
                  const std::function<OptionFile(const std::string& name)>& make) {
  const std::unique_ptr<Filter> filter = step.descriptor->make();
  OptionTable table;
  graph::declare_options(*step.descriptor, *filter, table);
  const Option* found = table.find(option);
  if (found == nullptr || found->type != type) {
    std::vector<std::string> takers;
    for (const Option& one : table.all()) {
      if (one.type == type) takers.push_back(one.name);
    }
    refuse("'{}' is not one of the options that take this; {} has {}", option,
           step.descriptor->name,
           takers.empty() ? "none" : fmt::format("{}", fmt::join(takers, ", ")));
  }
  if (key.empty() == (found->count == Option::Count::keyed))
    refuse("the option '{}' {} a name for the kernel to use", option,
           key.empty() ? "needs" : "does not take");
  const auto earlier = std::ranges::count(step.settings, option, &Setting::option);
  const bool is_numbered = found->count == Option::Count::list && earlier > 0;
  const std::string name = is_numbered ? fmt::format("<{} {}>", option, earlier + 1)
                                       : fmt::format("<{}>", key.empty() ? option : key);
  step.settings.push_back({option, make(name), key});
}

}  // namespace

std::string version() { return HEADRACE_VERSION; }

Device public_device_of(const DeviceInfo& info) {
  return {std::string(backend_name(info.backend)), info.index, info.name, info.is_gpu};
}

std::vector<Device> devices() {
  std::vector<Device> all;
  for (const Backend backend : kBackends) {
    for (const DeviceInfo& info : survey(backend).devices) all.push_back(public_device_of(info));
  }
  return all;
}

std::string describe_filters() { return graph::filters_json(graph::all_filters()); }

std::vector<graph::Step> steps_of(const std::vector<Step>& steps) {
  std::vector<graph::Step> all;
  for (const Step& step : steps) {
    if (const auto* job = std::get_if<Job>(&step)) {
      std::ranges::copy(request_of(*job).steps, std::back_inserter(all));
    } else {
      all.push_back(step_of(std::get<std::shared_ptr<Operator>>(step)));
    }
  }
  return all;
}

Settings settings_of(const Options& options) {
  Settings settings;
  for (const auto& [option, value] : options) settings.push_back({option, value});
  return settings;
}

Job::Job(const std::string& name, const Options& options) : request_(std::make_shared<Request>()) {
  request_->steps.push_back({guarded([&] { return &graph::find_filter(name); })});
  for (const auto& [option, value] : options) set(option, value);
}

const Request& detail::request_of(const Job& job) {
  if (!job.request_) refuse("the job has been moved from");
  return *job.request_;
}

Job& Job::then(const Job& next) {
  const std::vector<graph::Step> more = request_of(next).steps;
  std::ranges::copy(more, std::back_inserter(to_change(request_, *this)));
  return *this;
}

Job& Job::set(const std::string& option, const std::string& value) {
  require_no_nul(value);
  to_change(request_, *this).back().settings.push_back({option, value});
  return *this;
}

Job& Job::set_number(const std::string& option, double value, const std::string& name) {
  to_change(request_, *this).back().settings.push_back({option, value, name});
  return *this;
}

Job& Job::set_numbers(const std::string& option, const std::vector<double>& values) {
  to_change(request_, *this).back().settings.push_back({option, values});
  return *this;
}

Job& Job::set_text(const std::string& option, const std::string& text) {
  add_contents(to_change(request_, *this).back(), option, "", Option::Type::document,
               [&](const std::string& name) { return OptionFile{.name = name, .text = text}; });
  return *this;
}

Job& Job::set_table(const std::string& option, Type type, const void* values,
                    const std::vector<int64_t>& shape, const std::string& name) {
  if (std::ranges::any_of(shape, [](int64_t length) { return length < 1; }))
    refuse("{}: has the shape {}, and so no values", option, shape_text(shape));
  const size_t count =
      as_usage([&] { return naming(option, [&] { return checked_table_size(shape); }); });
  if (values == nullptr) refuse("{}: its values are null", option);
  Array table{.shape = shape, .precision = real_type_for(sample_type_of(type))};
  visit_sample_type(sample_type_of(type), [&](auto zero) {
    const auto* first = static_cast<const decltype(zero)*>(values);
    table.values.assign(first, first + count);
  });
  add_contents(to_change(request_, *this).back(), option, name, Option::Type::table,
               [&](const std::string& shown) {
                 table.name = shown;
                 return OptionFile{.name = shown,
                                   .table = std::make_shared<Array>(std::move(table))};
               });
  return *this;
}

Job& Job::set_matrix(const std::string& option, int64_t width, std::span<const int32_t> row_starts,
                     std::span<const int32_t> columns, std::span<const double> values) {
  SparseMatrix matrix = as_usage([&] {
    return naming(option,
                  [&] { return frames::make_sparse_matrix(width, row_starts, columns, values); });
  });
  add_contents(to_change(request_, *this).back(), option, "", Option::Type::matrix,
               [&](const std::string& shown) {
                 matrix.name = shown;
                 return OptionFile{.name = shown,
                                   .matrix = std::make_shared<SparseMatrix>(std::move(matrix))};
               });
  return *this;
}

Outcome Job::run(const std::vector<std::string>& files, const std::stop_token& stop) const {
  for (const std::string& file : files) require_no_nul(file);
  return Program(stop).run({.steps = request_of(*this).steps, .names = files});
}

}  // namespace headrace::v2
