// The file in memory through which a case's buffers reach a worker, and come back.
//
//   | the source's buffer | the destination's | room for a result, if the case is staged |
#pragma once

#include <array>
#include <cstdint>

#include "cases/memory.hpp"
#include "targets/descriptor.hpp"

namespace flipfold::conformance {

class SharedArrays {
 public:
  SharedArrays();
  SharedArrays(const SharedArrays&) = delete;
  SharedArrays& operator=(const SharedArrays&) = delete;
  ~SharedArrays();

  /// The byte at which each of the three parts starts.
  static std::array<std::int64_t, 3> starts_of(const Memory& memory);

  int descriptor() const { return file_.get(); }

  /// For one `run`, which overwrites them.
  void put(const Memory& memory);
  /// What that `run` left of `memory`. It lies in the file, and lasts until the next `put`.
  Memory borrow(const Memory& memory);

  /// For any number of `load`s, by any number of workers.
  void stage(const Memory& memory);
  /// So that a worker that returns nothing does not get the credit for the last one's result.
  void spoil_result(const Memory& memory);
  /// The destination's buffer, as the last `load` left it. `result` has its size.
  void take_result(const Memory& memory, Block& result) const;

 private:
  void write(const Memory& memory, std::int64_t bytes_needed);

  Descriptor file_;
  std::byte* mapping_ = nullptr;
  std::int64_t size_ = 0;
  std::int64_t most_used_ = 0;
};

}  // namespace flipfold::conformance
