#include "base/notices.h"

namespace headrace {

void Notices::deliver(Severity severity, const std::string& text) {
  constexpr size_t kMaxNotices = 200;
  if (severity == Severity::damage) saw_damage_ = true;
  const std::lock_guard lock(mutex_);
  if (delivered_.size() > kMaxNotices || !delivered_.insert(text).second) return;
  if (delivered_.size() > kMaxNotices) {
    listener_(Severity::warning, "further warnings are not shown");
  } else {
    listener_(severity, text);
  }
}

}  // namespace headrace
