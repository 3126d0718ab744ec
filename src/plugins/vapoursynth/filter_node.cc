#include "plugins/vapoursynth/filter_node.h"

#include "base/text.h"

namespace headrace::vapoursynth {
namespace {

// --field-order becomes field_order.
std::string with_argument_names(std::string text) {
  for (size_t at = text.find("--"); at != std::string::npos; at = text.find("--", at)) {
    text.erase(at, 2);
    for (; at < text.size() && (std::isalpha(text[at] & 0xff) != 0 || text[at] == '-'); ++at) {
      if (text[at] == '-') text[at] = '_';
    }
  }
  return text;
}

const VSVideoInfo& checked_info(Core core, VSNode* node) {
  const VSVideoInfo& info = *core.api->getVideoInfo(node);
  require_format(core, info);
  return info;
}

int workers_of(Core core) {
  VSCoreInfo info{};
  core.api->getCoreInfo(core.core, &info);
  return info.numThreads;
}

}  // namespace

std::string failure_of(std::string_view function) {
  return fmt::format("{}: {}", function, with_argument_names(failure_text()));
}

class FilterNode::ClipSource final : public Source {
 public:
  explicit ClipSource(FilterNode& node) : node_(node), length_(node.input_info_.numFrames) {}

  const StreamFormat& format() const override { return node_.input_format_; }
  std::optional<int64_t> expected_frames() const override { return length_; }
  int useful_readers() const override { return 8; }

  ReadResult read(const ReadRequest& request) override {
    if (next_ >= length_) return {};
    std::vector<SharedFrame> frames =
        node_.exchange_.take_input(static_cast<int>(next_), request.capacity, node_.stop_);
    ReadResult result{.count = frames.size()};
    for (const SharedFrame& frame : frames)
      result.info.push_back(describe_frame(node_.core_, frame.get(), next_++, format().rate));
    result.complete = [&node = node_, frames = std::move(frames), request] {
      for (size_t i = 0; i < frames.size(); ++i)
        copy_samples(node.core_, frames[i].get(), node.input_format_, request.frame(i).data());
    };
    return result;
  }

  void narrow(Time start, Time /*end*/) override { next_ = frames_before(start, format().rate); }

  bool jump_near(double share) override {
    const auto frame = static_cast<int64_t>(share * static_cast<double>(length_));
    if (frame < next_) return share > 0;
    next_ = frame;
    return true;
  }

 private:
  FilterNode& node_;
  int64_t length_;
  int64_t next_ = 0;
};

FilterNode::FilterNode(Core core, std::string function, SharedNode input, const graph::Step& step)
    : core_(core),
      function_(std::move(function)),
      input_(std::move(input)),
      input_info_(checked_info(core, input_.get())),
      input_format_(format_of(core, input_info_, fetch_now(0).get())),
      exchange_(input_info_.numFrames, input_format_.frame_bytes(), workers_of(core)),
      engine_([this, step](const std::stop_token& end) {
        const std::stop_callback on_end(end, [this] { exchange_.close(); });
        run_engine(step);
      }) {
  while (const std::optional<int> number = exchange_.wanted_for_planning())
    exchange_.deliver(*number, fetch_now(*number));
  log_messages();
}

// A run that reads ahead may have warned since the last request.
FilterNode::~FilterNode() {
  engine_ = {};
  log_messages();
}

// VapourSynth allows this only while a filter is being made.
SharedFrame FilterNode::fetch_now(int number) const {
  std::array<char, 1024> error{};
  const VSFrame* frame = core_.api->getFrame(number, input_.get(), error.data(), error.size());
  if (frame == nullptr) throw Error("frame {} of the clip: {}", number, error.data());
  return core_.own(frame);
}

void FilterNode::run_engine(const graph::Step& step) noexcept {
  try {
    graph::Clip clip(
        {step}, [this] { return std::make_shared<ClipSource>(*this); }, *this);
    info_ = info_of(input_info_, input_format_, clip.format(), clip.length());
    ResultWriter writer(core_, info_.format, input_format_, clip);
    while (const std::optional<int> first = exchange_.next_run()) {
      clip.run_from(*first, [&](std::span<const graph::Clip::Result> results) {
        exchange_.publish(static_cast<int>(results.front().number), writer.make(results), stop_);
      });
    }
  } catch (...) {
    exchange_.fail(std::current_exception());
  }
}

const VSFrame* FilterNode::get_frame(int number, int reason, void** state,
                                     VSFrameContext* context) {
  const VSAPI& api = *core_.api;
  if (reason == arInitial) exchange_.ask(number);
  if (const std::unique_ptr<Fetching> fetched{static_cast<Fetching*>(std::exchange(*state, {}))}) {
    for (const int one : *fetched) {
      exchange_.deliver(one, reason == arError
                                 ? nullptr
                                 : core_.own(api.getFrameFilter(one, input_.get(), context)));
      if (reason != arError) api.releaseFrameEarly(input_.get(), one, context);
    }
  }
  Exchange::Errand errand;
  try {
    if (reason != arError) errand = exchange_.next_errand(number, reason == arInitial);
  } catch (const std::exception&) {
    api.setFilterError(failure_of(function_).c_str(), context);
  }
  if (!errand.fetch.empty()) {
    for (const int one : errand.fetch) api.requestFrameFilter(one, input_.get(), context);
    *state = std::make_unique<Fetching>(std::move(errand.fetch)).release();
    return nullptr;
  }
  exchange_.withdraw(number);
  log_messages();
  return errand.result ? api.addFrameRef(errand.result.get()) : nullptr;
}

// A log handler may need Python's lock, which the thread that waits for the engine's end may hold.
void FilterNode::tell(const std::string& line) {
  const std::lock_guard lock(messages_mutex_);
  messages_.push_back(line);
}

void FilterNode::log_messages() {
  std::unique_lock lock(messages_mutex_);
  const std::vector<std::string> lines = std::exchange(messages_, {});
  lock.unlock();
  for (const std::string& line : lines) {
    const std::string text = with_argument_names(line.substr(line.find(' ') + 1));
    core_.api->logMessage(line.starts_with("note:") ? mtDebug : mtWarning,
                          fmt::format("{}: {}", function_, text).c_str(), core_.core);
  }
}

}  // namespace headrace::vapoursynth
