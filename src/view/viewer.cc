#include "view/viewer.h"

#include <utility>

#include "view/server.h"
#include "view/session.h"

namespace headrace::view {
namespace {

// That of the last filter that has one of its own; otherwise the input beside the result.
std::shared_ptr<Panel> make_panel(const graph::Showing& showing) {
  for (size_t i = showing.plans.size(); i-- > 0;) {
    for (const auto make : {motion_panel, beam_panel, smoke_panel}) {
      if (std::shared_ptr<Panel> panel = make(showing, i)) return panel;
    }
  }
  return picture_panel(showing);
}

// One session's runs. On its own, it is for one of a job's cameras.
class RunViewer : public graph::Viewer {
 public:
  RunViewer(Session& session, bool has_pages) : session_(session), has_pages_(has_pages) {}

  void announce() override {}
  void tell(const std::string& line) override { session_.tell(line); }

  void join(Pipeline& pipeline, const graph::Showing& showing) override {
    graph::Showing shown = showing;
    // A job that is only paced has no use for copies of its input.
    shown.is_of_video = shown.is_of_video && has_pages_;
    panel_ = make_panel(shown);
    if (showing.is_endless) session_.pace();
    pipeline.observer = &session_;
    pipeline.is_watched = true;
    if (has_pages_ && panel_->tap() != nullptr) pipeline.sinks.push_back(panel_->tap());
    if (panel_->first_operator() != nullptr)
      pipeline.operators.insert(pipeline.operators.begin(), panel_->first_operator());
    session_.show(panel_, showing);
  }

  std::optional<graph::Rerun> next_run() override { return session_.next_run(); }

  std::unique_ptr<Viewer> add_camera(const std::string& name) override {
    return std::make_unique<RunViewer>(session_.add_camera(name), has_pages_);
  }
  void set_absence(const std::string& cause) override { session_.set_absence(cause); }

  void close(bool has_failed, const std::string& summary) override {
    if (has_pages_) session_.close(has_failed, summary);
  }

 protected:
  Session& session_;
  std::shared_ptr<Panel> panel_;

 private:
  bool has_pages_;
};

class PageViewer final : public RunViewer {
 public:
  PageViewer(const Options& options, graph::Caller& caller, std::unique_ptr<Session> session,
             Notices& notices)
      : RunViewer(*session, options.port.has_value()),
        caller_(caller),
        notices_(notices),
        own_session_(std::move(session)),
        server_(options.port ? serve(options, session_) : nullptr) {}

  void announce() override {
    if (!server_ || std::exchange(is_announced_, true)) return;
    caller_.tell("watch it at " + server_->address());
    if (!server_->is_local())
      caller_.tell(
          "warning: the page is not encrypted, and anyone with its address can steer the job");
  }

  std::optional<graph::Rerun> next_run() override {
    std::optional<graph::Rerun> rerun = session_.next_run();
    if (rerun && session_.seeker().is_at_end())
      notices_.note("the job is at its end, and stays for the page; close that, or press Ctrl-C");
    return rerun;
  }

  void close(bool has_failed, const std::string& summary) override {
    if (!server_ || std::exchange(is_closed_, true)) return;
    if (!has_failed && panel_ && panel_->was_altered())
      notices_.note("the page changed the job as it ran, so the flags alone give another result");
    if (const std::string flags = session_.seeker().changed_flags(); !flags.empty())
      caller_.tell(fmt::format("the page was left at {}", flags));
    session_.close(has_failed, summary);
    if (!has_failed && !session_.has_had_page() && !caller_.interruption())
      notices_.note("the job ended before a browser came; --paused waits for one");
  }

 private:
  graph::Caller& caller_;
  Notices& notices_;
  std::unique_ptr<Session> own_session_;
  bool is_announced_ = false;
  bool is_closed_ = false;
  std::unique_ptr<Server> server_;
};

}  // namespace

void Options::declare(OptionTable& options) {
  options.begin_group("Viewing", Option::Scope::command);
  options
      .integer("view", port, 0, 65535,
               fmt::format("Watch it in a browser; port {} by default, and 0 is any free one",
                           kUsualPort))
      .shown_as("[PORT]");
  options
      .add("view-host", Option::Type::text, host, &Setting::text,
           "Where to listen; this machine alone by default, and 0.0.0.0 for all")
      .shown_as("ADDRESS")
      .needs("view");
  options.flag("realtime", is_realtime, "Go no faster than the input's own rate");
  options.flag("paused", starts_paused, "Start paused, and wait for the page").needs("view");
}

std::unique_ptr<graph::Viewer> open_viewer(const Options& options, graph::Caller& caller,
                                           const Statistics& statistics, Notices& notices) {
  if (!options.port && !options.is_realtime) return nullptr;
  return std::make_unique<PageViewer>(
      options, caller, std::make_unique<Session>(options, statistics, caller.stop()), notices);
}

}  // namespace headrace::view
