#pragma once

#include <string_view>

namespace flipfold::detail::device {

/// Tells whether this process is a fork of the one that made it. A vendor's runtime cannot be used
/// in one: its threads are gone, and may have held its locks.
class ForkCheck {
 public:
  bool is_forked() const { return forks() != forks_at_start_; }

  /// Throws DeviceLost, with `what` as its subject.
  void require_not_forked(std::string_view what) const;

 private:
  static int forks();

  int forks_at_start_ = forks();
};

}  // namespace flipfold::detail::device
