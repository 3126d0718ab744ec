#include "filters/beam/spectra/sector_report.h"

namespace headrace::beam {
namespace {

class SectorSink final : public Sink {
 public:
  SectorSink(SectorReport report, Sink& results, SectorOutputs outputs, Environment& environment)
      : report_(std::move(report)),
        results_(results),
        outputs_(std::move(outputs)),
        environment_(environment),
        is_for_person_(environment.audience == Environment::Audience::person),
        frame_(report_.format.frame_bytes() / sizeof(float)) {}

  void begin(const StreamFormat& /*pieces*/) override { results_.begin(report_.format); }

  void write(const HostBatch& batch) override {
    const size_t points = frame_.size() / report_.mapped.size();
    for (size_t i = 0; i < batch.count; ++i) {
      const std::span pieces(reinterpret_cast<const float*>(batch.frame(i).data()),
                             batch.frame_bytes / sizeof(float));
      for (size_t band = 0; band < report_.mapped.size(); ++band) {
        report_.meter.join(pieces, report_.mapped[band],
                           std::span(frame_).subspan(band * points, points));
      }
      const std::span bytes = std::as_bytes(std::span(frame_));
      results_.write({bytes, bytes.size(), bytes.size(), 1, batch.info.subspan(i, 1)});
      if (const auto* dead = dynamic_cast<const LeftOut*>(batch.info[i].attachment.get()))
        report_.meter.leave_out(dead->marks);
      tell(batch.info[i], report_.meter.read(pieces));
    }
  }

  void finish() override {
    results_.finish();
    if (!has_told_) return;
    for (const std::unique_ptr<TextOutput>& table : outputs_.tables) table->commit();
    if (outputs_.plot) {
      const pictures::Canvas canvas = report_.plot.draw();
      outputs_.plot->write(environment_.encode_png(canvas.samples(), canvas.format({1, 1})));
      outputs_.plot->commit();
    }
    if (!outputs_.printed) return;
    if (is_for_person_) outputs_.printed->write(report_.table.text_footing(has_slopes_));
    outputs_.printed->commit();
  }

 private:
  void tell(const FrameInfo& window, const Readings& readings) {
    const SectorTable& table = report_.table;
    const bool is_first = !std::exchange(has_told_, true);
    for (const std::vector<Reading>& sector : readings)
      has_slopes_ = has_slopes_ || std::ranges::any_of(sector, &Reading::is_slope);
    if (outputs_.printed) {
      if (is_first && is_for_person_) outputs_.printed->write(table.text_heading());
      outputs_.printed->write(is_for_person_ ? table.text_rows(window, readings)
                                             : table.json_lines(window, readings));
    }
    for (const std::unique_ptr<TextOutput>& file : outputs_.tables) {
      const std::string rows =
          (is_first ? table.csv_heading() : "") + table.csv_rows(window, readings);
      if (file->has_room(rows.size())) file->write(rows);
    }
    if (outputs_.plot) report_.plot.add(window, readings);
  }

  SectorReport report_;
  Sink& results_;
  SectorOutputs outputs_;
  Environment& environment_;
  bool is_for_person_;
  std::vector<float> frame_;
  bool has_told_ = false;
  bool has_slopes_ = false;
};

}  // namespace

std::shared_ptr<Sink> SectorReport::open(Sink& results, SectorOutputs outputs,
                                         Environment& environment) const {
  return std::make_shared<SectorSink>(*this, results, std::move(outputs), environment);
}

}  // namespace headrace::beam
