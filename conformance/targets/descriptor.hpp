#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

#include "flipfold/error.hpp"

namespace flipfold::conformance {

[[noreturn]] inline void throw_system_error(const std::string& doing) {
  throw Error("cannot " + doing + ": " + std::generic_category().message(errno));
}

/// An open file. Its number is above those that a worker is given, so that placing one of them
/// never closes another.
class Descriptor {
 public:
  Descriptor() = default;
  /// Takes what a system call returned.
  explicit Descriptor(int opened) {
    if (opened >= 0) number_ = fcntl(opened, F_DUPFD_CLOEXEC, 10);
    if (number_ < 0) throw_system_error("open a file for a worker");
    close(opened);
  }
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  int get() const { return number_; }

 private:
  int number_ = -1;
};

}  // namespace flipfold::conformance
