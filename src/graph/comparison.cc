#include "graph/comparison.h"

#include "base/arithmetic.h"
#include "base/text.h"
#include "engine/drawing/canvas.h"
#include "io/media/encoding/png.h"

namespace headrace::graph {
namespace {

constexpr size_t kShownMoments = 3;
// There are more to choose from, since some may be blank, and the length may be unknown.
constexpr size_t kKeptMoments = 9;

// The mean step between samples a few apart, which is small in a black or a blue screen.
double busyness(const std::vector<std::byte>& samples, const StreamFormat& format) {
  constexpr size_t kStep = 62;
  const size_t high_byte = format.sample_type == SampleType::u8 ? 0 : 1;
  double sum = 0;
  for (size_t i = high_byte; i + kStep < format.plane_offset(1); i += kStep)
    sum += std::abs(static_cast<int>(samples[i]) - static_cast<int>(samples[i + kStep]));
  return sum / static_cast<double>(format.plane_offset(1));
}

// Where one side of a comparison is drawn. Its size is of the picture as it is stored.
struct Cell {
  Plane shown_size() const {
    return orientation.swaps_sides() ? Plane{size.rows, size.columns} : size;
  }

  void draw(pictures::Canvas& canvas, Box box, std::span<const pictures::Colour> pixels) const {
    for (int y = 0; y < box.height; ++y) {
      for (int x = 0; x < box.width; ++x) {
        const int column = box.left + x;
        const int row = box.top + y;
        const std::array to_edge{column, row, size.columns - 1 - column, size.rows - 1 - row};
        canvas.blend(left + to_edge.at(orientation.stored_edges[0]),
                     top + to_edge.at(orientation.stored_edges[1]), pixels[y * box.width + x], 1);
      }
    }
  }

  Plane size;
  Orientation orientation;
  int left = 0;
  int top = 0;
};

}  // namespace

// Passes the pictures on, and keeps those that are due.
class Comparison::InputTap final : public Operator {
 public:
  explicit InputTap(Comparison& owner) : owner_(owner) {}

  Contract prepare(const StreamFormat& input, Compute& /*compute*/) override {
    format_ = as_video(input);
    return {.output = input};
  }

  void process(const Window& input, Output& output, Compute& compute) override {
    for (int64_t i = 0; i < input.size(); ++i) {
      const FrameInfo& info = input.info(i);
      compute.copy(output.add_picture(info), input[i], format_.frame_bytes());
      if (info.is_preroll || !owner_.is_due(frames_++)) continue;
      Picture before{format_, compute.fetch<std::byte>(input[i], format_.frame_bytes())};
      const std::lock_guard lock(owner_.mutex_);
      owner_.moments_.push_back({frames_ - 1, info.time, std::move(before)});
    }
  }

 private:
  Comparison& owner_;
  StreamFormat format_;
  int64_t frames_ = 0;
};

class Comparison::ResultTap final : public Sink {
 public:
  explicit ResultTap(Comparison& owner) : owner_(owner) {}

  void begin(const StreamFormat& format) override { format_ = as_video(format); }

  void write(const HostBatch& batch) override {
    const std::lock_guard lock(owner_.mutex_);
    for (size_t i = 0; i < batch.count; ++i) {
      const FrameInfo& info = batch.info[i];
      for (Moment& moment : owner_.moments_) {
        if (moment.after.samples.empty() && info.time + info.duration / 2 >= moment.time)
          moment.after = {format_, {batch.frame(i).begin(), batch.frame(i).end()}};
      }
    }
  }

  void finish() override {}

 private:
  Comparison& owner_;
  StreamFormat format_;
};

Comparison::Comparison(const std::string& path, const OutputPolicy& policy)
    : file_(path, policy),
      input_tap_(std::make_unique<InputTap>(*this)),
      result_tap_(std::make_unique<ResultTap>(*this)) {}

Comparison::~Comparison() = default;

void Comparison::join(Pipeline& pipeline, const Framing& part, const Orientation& orientation) {
  part_ = part;
  orientation_ = orientation;
  pipeline.operators.insert(pipeline.operators.begin(), input_tap_.get());
  pipeline.sinks.push_back(result_tap_.get());
  spacing_ =
      pipeline.source->expected_frames().value_or(0) / static_cast<int64_t>(kKeptMoments) + 1;
}

// Whenever there are too many, every other one goes.
bool Comparison::is_due(int64_t number) {
  const std::lock_guard lock(mutex_);
  if (number % spacing_ == 0 && moments_.size() == kKeptMoments) {
    spacing_ *= 2;
    std::erase_if(moments_, [&](const Moment& moment) { return moment.number % spacing_ != 0; });
  }
  return number % spacing_ == 0;
}

// The busiest of each part of the run. A first picture has nothing before it, and is no fair
// sample.
std::vector<const Comparison::Moment*> Comparison::chosen() const {
  std::vector<const Moment*> usable;
  for (const Moment& moment : moments_) {
    if (!moment.after.samples.empty()) usable.push_back(&moment);
  }
  if (usable.size() > kShownMoments) usable.erase(usable.begin());
  const size_t count = std::min(usable.size(), kShownMoments);
  std::vector<const Moment*> shown;
  for (size_t i = 0; i < count; ++i) {
    const size_t first = i * usable.size() / count;
    const std::span part =
        std::span(usable).subspan(first, (i + 1) * usable.size() / count - first);
    shown.push_back(std::ranges::max(part, {}, [](const Moment* moment) {
      return busyness(moment->after.samples, moment->after.format);
    }));
  }
  return shown;
}

void Comparison::write() {
  constexpr int kMinRows = 400;
  constexpr double kMaxSide = 2048;
  constexpr int kGap = 8;
  constexpr int kLabelRows = 40;
  const std::vector<const Moment*> shown = chosen();
  if (shown.empty()) return;

  // The input keeps its rows, so that its combing shows. Both sides have the result's scale.
  const int stored_rows = shown.front()->before.format.planes.front().rows;
  const double shape =
      shown.front()->after.format.video->display_aspect() * part_.height / part_.width;
  const double rows =
      std::min<double>(round_up(kMinRows, stored_rows), kMaxSide / std::max(shape, 1.0));
  const auto whole = [](double length) {
    return std::max(static_cast<int>(std::lround(length)), 1);
  };
  Cell cell{{whole(rows * shape), whole(rows)}, orientation_};
  const Plane size = cell.size;
  const Box all{0, 0, size.columns, size.rows};
  const Box kept{static_cast<int>(std::lround(part_.left * size.columns)),
                 static_cast<int>(std::lround(part_.top * size.rows)),
                 whole(part_.width * size.columns), whole(part_.height * size.rows)};

  const Plane pitch{cell.shown_size().columns + kGap, cell.shown_size().rows + kLabelRows};
  const Plane sheet{2 * pitch.columns + kGap, static_cast<int>(shown.size()) * pitch.rows + kGap};
  pictures::Canvas canvas(sheet);
  canvas.fill({0, 0, sheet.columns, sheet.rows}, {56, 56, 60});
  cell.top = kLabelRows;
  for (const Moment* moment : shown) {
    cell.left = kGap;
    for (const auto& [label, picture, box] :
         {std::tuple("before", &moment->before, all), std::tuple("after", &moment->after, kept)}) {
      cell.draw(canvas, box,
                media::rgb_pixels(picture->samples, picture->format, {box.width, box.height}));
      canvas.write(fmt::format("{}   {}", label, clock_text(moment->time)), cell.left,
                   cell.top - kLabelRows * 0.45, pictures::Align::left, 15, {255, 255, 255});
      cell.left += pitch.columns;
    }
    cell.top += pitch.rows;
  }
  const std::string png = media::encode_png(canvas.samples(), canvas.format({25, 1}));
  if (file_.room_for(1, png.size(), 0) > 0) file_.write(png);
  file_.commit();
}

}  // namespace headrace::graph
