#pragma once

#include <thread>

#include "plugins/vapoursynth/exchange.h"

namespace headrace::vapoursynth {

// Of the exception in hand, for a script's author: it names arguments, and not flags.
std::string failure_of(std::string_view function);

// One use of a filter in a script. The engine runs on threads of its own.
class FilterNode final : private graph::Caller {
 public:
  using SharedNode = std::shared_ptr<VSNode>;

  // Fetches the frames that the filter's analysis needs. Throws Error.
  FilterNode(Core core, std::string function, SharedNode input, const graph::Step& step);
  ~FilterNode() override;

  const VSVideoInfo& info() const { return info_; }
  // As VSFilterGetFrame. Any number of threads may call it at once.
  const VSFrame* get_frame(int number, int reason, void** state, VSFrameContext* context);

 private:
  class ClipSource;
  // The input frames that a request is waiting for.
  using Fetching = std::vector<int>;

  StopFlag& stop() override { return stop_; }
  std::optional<std::string> interruption() const override { return std::nullopt; }
  void tell(const std::string& line) override;

  SharedFrame fetch_now(int number) const;
  void run_engine(const graph::Step& step) noexcept;
  void log_messages();

  const Core core_;
  const std::string function_;
  const SharedNode input_;
  const VSVideoInfo& input_info_;
  const StreamFormat input_format_;
  VSVideoInfo info_{};
  StopFlag stop_ = false;
  std::mutex messages_mutex_;
  std::vector<std::string> messages_;
  Exchange exchange_;
  std::jthread engine_;
};

}  // namespace headrace::vapoursynth
