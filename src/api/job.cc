#include "api/job.h"

#include "api/frames.h"
#include "api/program.h"
#include "io/frames/sparse_file.h"

namespace headrace::v1 {
namespace {

void require_no_nul(const std::string& text) {
  if (text.find('\0') != std::string::npos) refuse("'{}' goes on after a NUL", text.c_str());
}

// Makes the option name something in memory, and gives that name.
template <class Value>
std::string supply(Request& request, const std::map<std::string, Value>& supplied,
                   const std::string& option, std::initializer_list<std::string_view> takers,
                   const std::string& label = "") {
  if (std::ranges::find(takers, option) == takers.end())
    refuse("'{}' is not one of the options that take this: {}", option,
           fmt::join(takers.begin(), takers.end(), ", "));
  if (label.empty() == (option == "table"))
    refuse("the option 'table' needs a name for the kernel to use, and no other takes one");
  const std::string stem = label.empty() ? option : label;
  std::string name = fmt::format("<{}>", stem);
  for (int number = 2; supplied.contains(name); ++number)
    name = fmt::format("<{} {}>", stem, number);
  request.settings.emplace_back(option, label.empty() ? name : label + "=" + name);
  return name;
}

// Copies of a job share their tables until one of them changes.
Request& to_change(std::shared_ptr<Request>& request, const Job& job) {
  if (request.use_count() != 1) request = std::make_shared<Request>(request_of(job));
  return *request;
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

Job::Job(const std::string& name, const Options& options)
    : request_(std::make_shared<Request>(Request{name})) {
  guarded([&] { cli::require_job(name); });
  for (const auto& [option, value] : options) set(option, value);
}

const Request& detail::request_of(const Job& job) {
  if (!job.request_) refuse("the job has been moved from");
  return *job.request_;
}

Job& Job::set(const std::string& option, const std::string& value) {
  require_no_nul(value);
  to_change(request_, *this).settings.emplace_back(option, value);
  return *this;
}

Job& Job::set_text(const std::string& option, const std::string& text) {
  Request& request = to_change(request_, *this);
  auto& texts = request.supplies.texts;
  texts[supply(request, texts, option, {"kernel", "regions", "scene"})] = text;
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
  Request& request = to_change(request_, *this);
  auto& tables = request.supplies.tables;
  table.name = supply(request, tables, option, {"array", "calibration", "map", "table"}, name);
  tables.emplace(std::string(table.name), std::move(table));
  return *this;
}

Job& Job::set_matrix(const std::string& option, int64_t width, std::span<const int32_t> row_starts,
                     std::span<const int32_t> columns, std::span<const double> values) {
  SparseMatrix matrix = as_usage([&] {
    return naming(option,
                  [&] { return frames::make_sparse_matrix(width, row_starts, columns, values); });
  });
  Request& request = to_change(request_, *this);
  auto& matrices = request.supplies.matrices;
  matrix.name = supply(request, matrices, option, {"weights"});
  matrices.emplace(std::string(matrix.name), std::move(matrix));
  return *this;
}

Outcome Job::run(const std::vector<std::string>& files, const std::stop_token& stop) const {
  const Request& request = request_of(*this);
  for (const std::string& file : files) require_no_nul(file);
  Program program(stop);
  program.supplies = request.supplies;
  return program.see_through(
      [&] { cli::run_on_files(request.name, request.settings, files, program); });
}

}  // namespace headrace::v1
