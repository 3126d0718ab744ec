#include "io/tables/table_output.h"

#include "io/frames/file_names.h"
#include "io/frames/npy.h"
#include "io/tables/writer.h"

namespace headrace::tables {
namespace {

class CsvWriter final : public Writer {
 public:
  CsvWriter(const std::string& path, const OutputPolicy& policy) : file_(path, policy) {}

  void begin(const Heading& heading) override {
    file_.record_command(heading.command);
    has_times_ = heading.layout.has_times;
    std::string line = has_times_ ? "frame,time" : "frame";
    for (const std::string& name : row_names(heading.layout, heading.channels)) {
      for (const std::string& quantity : heading.layout.quantities)
        line += fmt::format(",{}{}{}", name, name.empty() ? "" : "_", quantity);
    }
    file_.write(line + ",version\n");
  }

  // Each number has the fewest digits that give it back exactly.
  void write(const Rows& rows) override {
    const size_t count = rows.values.size() / rows.numbers.size();
    std::string text;
    for (size_t i = 0; i < rows.numbers.size(); ++i) {
      const std::string line = fmt::format(
          "{},{}{},{}\n", rows.numbers[i], has_times_ ? fmt::format("{},", rows.times[i]) : "",
          fmt::join(std::span(rows.values).subspan(i * count, count), ","), kTableVersion);
      if (file_.room_for(1, line.size(), file_.written() + text.size()) > 0) text += line;
    }
    file_.write(text);
  }

  void finish() override { file_.commit(); }

 private:
  OutputFile file_;
  bool has_times_ = false;
};

// A structured array, with a field for each quantity.
class NpyWriter final : public Writer {
 public:
  NpyWriter(const std::string& path, const OutputPolicy& policy) : file_(path, policy) {
    if (file_.temporary_path().empty())
      throw UsageError("{}: NPY starts with the number of rows; write a file, or CSV",
                       file_.name());
  }

  void begin(const Heading& heading) override {
    heading_ = heading;
    file_.record_command(heading.command);
    file_.write(header());
  }

  void write(const Rows& rows) override {
    const size_t quantities = heading_.layout.quantities.size();
    const size_t cells = heading_.cells();
    std::vector<uint64_t> words;
    for (size_t i = 0; i < rows.numbers.size(); ++i) {
      words.push_back(rows.numbers[i]);
      if (heading_.layout.has_times) words.push_back(std::bit_cast<uint64_t>(rows.times[i]));
      for (size_t quantity = 0; quantity < quantities; ++quantity) {
        for (size_t cell = i * cells; cell < (i + 1) * cells; ++cell)
          words.push_back(std::bit_cast<uint64_t>(rows.values[cell * quantities + quantity]));
      }
      words.push_back(kTableVersion);
    }
    const size_t row_bytes = words.size() / rows.numbers.size() * sizeof(uint64_t);
    const size_t count = file_.room_for(rows.numbers.size(), row_bytes, file_.written());
    file_.write(std::as_bytes(std::span(words)).first(count * row_bytes));
    written_ += count;
  }

  void finish() override {
    file_.rewrite_start(header());
    file_.commit();
  }

 private:
  // Its length does not depend on the number of rows.
  std::string header() const {
    constexpr size_t kBytes = 512;
    constexpr size_t kTextBytes = kBytes - frames::kNpySignature.size() - 4;
    const std::string shape = heading_.shape().empty() ? "" : ", " + shape_text(heading_.shape());
    std::string fields = heading_.layout.has_times ? "('time', '<f8'), " : "";
    for (const std::string& quantity : heading_.layout.quantities)
      fields += fmt::format("('{}', '<f8'{}), ", quantity, shape);
    const std::string text = fmt::format(
        "{{'descr': [('frame', '<i8'), {}('version', '<i8')], 'fortran_order': False, 'shape': "
        "({},), }}",
        fields, written_);
    return fmt::format("{}\x01{}{}{}{:<{}}\n", frames::kNpySignature, '\0',
                       static_cast<char>(kTextBytes & 0xFF), static_cast<char>(kTextBytes >> 8),
                       text, kTextBytes - 1);
  }

  OutputFile file_;
  Heading heading_;
  size_t written_ = 0;
};

// Numbers the frames, and gathers their channels.
class TableSink final : public Sink {
 public:
  TableSink(std::unique_ptr<Writer> writer, Heading heading)
      : writer_(std::move(writer)), heading_(std::move(heading)) {}

  void begin(const StreamFormat& format) override {
    if (std::exchange(has_begun_, true)) return;
    heading_.channels = format.channels;
    writer_->begin(heading_);
  }

  void pass_preroll(std::span<const FrameInfo> info) override { planes_ += std::ssize(info); }

  void write(const HostBatch& batch) override {
    Rows rows;
    for (size_t i = 0; i < batch.count; ++i) {
      const auto* values = reinterpret_cast<const double*>(batch.frame(i).data());
      frame_.insert(frame_.end(), values, values + batch.frame_bytes / sizeof(double));
      if (++planes_ % heading_.channels != 0) continue;
      rows.numbers.push_back(heading_.layout.first_number + planes_ / heading_.channels - 1);
      rows.times.push_back(seconds(batch.info[i].time));
      rows.values.insert(rows.values.end(), frame_.begin(), frame_.end());
      frame_.clear();
    }
    if (!rows.numbers.empty()) writer_->write(rows);
  }

  void finish() override { writer_->finish(); }

 private:
  std::unique_ptr<Writer> writer_;
  Heading heading_;
  bool has_begun_ = false;
  int64_t planes_ = 0;
  std::vector<double> frame_;
};

std::unique_ptr<Writer> open_writer(const frames::OutputOptions& options) {
  const VideoOutputOptions& target = options.target;
  const frames::FileKind kind = frames::kind_of_output(target);
  const DatasetName name = split_dataset(target.path);
  if (options.levels || options.rate || target.sets_encoding())
    throw UsageError("{}: is a table, and has no --range, --fps or codec", target.path);
  if (frames::NumberedName::parse(name.file))
    throw UsageError("{}: a table is one file; leave out the number", target.path);
  if (kind == frames::FileKind::hdf5)
    return make_hdf5_writer(name, target.policy, options.compression);
  if (options.compression != frames::Compression::none || !name.dataset.empty())
    throw UsageError("{}: only a table in HDF5 is compressed, or has a path", target.path);
  if (kind == frames::FileKind::npy) return std::make_unique<NpyWriter>(target.path, target.policy);
  const bool is_pipe =
      kind == frames::FileKind::raw && target.format.empty() && extension_of(target.path).empty();
  if (is_pipe || is_csv(target)) return std::make_unique<CsvWriter>(target.path, target.policy);
  throw UsageError("{}: a table is written as CSV, NPY or HDF5", target.path);
}

}  // namespace

bool is_csv(const VideoOutputOptions& target) {
  return (target.format.empty() ? extension_of(target.path) : target.format) == "csv";
}

std::unique_ptr<Sink> open_table_output(const frames::OutputOptions& options, TableLayout layout) {
  return std::make_unique<TableSink>(open_writer(options),
                                     Heading{std::move(layout), 1, options.command});
}

}  // namespace headrace::tables
