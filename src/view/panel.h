#pragma once

#include <string>
#include <vector>

#include "engine/chain.h"
#include "engine/scaling/picture_scaler.h"
#include "graph/caller.h"
#include "view/journal.h"

namespace headrace::view {

// One of the pictures that a job shows.
struct Layer {
  StreamFormat format;
  bool is_values = false;  // the first plane's numbers, for the page to colour
  headrace::Framing part;  // all that is shown of it
};

struct Exhibit {
  std::vector<Layer> layers;
  size_t report_bytes = 0;  // that annotate() reads
};

// A turn in a run: one picture of each layer.
struct Moment {
  int64_t index = 0;  // in its batch
  Time time{};
  Time duration{};  // zero where frames have no times
};

struct Subject {
  std::vector<Address> pictures;
  Address report;
};

struct Heading {
  std::string job;
  std::string input;
  std::string unit = "frames";  // of the rate
  int64_t first_number = 0;     // of a picture, or of a sample
  Rational rate{25, 1};         // for frames that have no times
};

inline Heading heading_of(const graph::Showing& showing) {
  return {showing.job, showing.input, "frames", showing.first_number, showing.rate};
}

// What is particular to one job's page. It may outlast the job's operators, so only the calls from
// the run may touch those.
class Panel {
 public:
  explicit Panel(Heading heading) : heading_(std::move(heading)) {}
  virtual ~Panel() = default;

  const Heading& heading() const { return heading_; }
  const Journal& journal() const { return journal_; }

  // Goes before the job's own operators.
  virtual Operator* first_operator() { return nullptr; }
  // Gets the results beside the job's own sinks.
  virtual Sink* tap() { return nullptr; }

  // These come from the thread that submits. begin() adds to what the page is told of the job.
  virtual Exhibit begin(const StreamFormat& input, const StreamFormat& output, Json& facts) = 0;
  virtual void hear(const HostBatch& /*samples*/) {}
  // After each batch.
  virtual void follow() {}
  // By default, the results that are no margins.
  virtual std::vector<Moment> moments(const Sight& sight) const {
    return moments_of(
        sight.results.count, [&](int64_t i) -> auto& { return sight.results.info[i]; });
  }
  virtual Subject subject(const Sight& /*sight*/, int64_t /*index*/) const { return {}; }

  // These come from any thread. `crop` is the first layer's.
  virtual void annotate(std::span<const std::byte> /*report*/, Crop /*crop*/,
                        Reply& /*reply*/) const {}
  // False if it knows no such request.
  virtual bool answer(std::string_view /*request*/, const Query& /*query*/, Reply& /*reply*/) {
    return false;
  }
  // Whether the page has changed what the job gives.
  bool was_altered() const { return was_altered_; }
  // Of motion, in this run.
  int64_t events() const { return events_; }
  bool is_in_event() const { return is_in_event_; }

 protected:
  template <class InfoOf>
  static std::vector<Moment> moments_of(int64_t count, const InfoOf& info_of) {
    std::vector<Moment> moments;
    for (int64_t i = 0; i < count; ++i) {
      const FrameInfo& info = info_of(i);
      if (!info.is_preroll) moments.push_back({i, info.time, info.duration});
    }
    return moments;
  }

  Journal journal_;
  std::atomic<bool> was_altered_ = false;
  std::atomic<int64_t> events_ = 0;
  std::atomic<bool> is_in_event_ = false;

 private:
  Heading heading_;
};

// Each is null unless that filter of the chain is of its kind.
std::shared_ptr<Panel> beam_panel(const graph::Showing& showing, size_t filter);
std::shared_ptr<Panel> motion_panel(const graph::Showing& showing, size_t filter);
std::shared_ptr<Panel> smoke_panel(const graph::Showing& showing, size_t filter);
// For any other chain.
std::shared_ptr<Panel> picture_panel(const graph::Showing& showing);

}  // namespace headrace::view
