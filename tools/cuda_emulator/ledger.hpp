#pragma once

namespace emulator {

/// What the driver has been asked to do, for tests to compare before and after a call.
struct Ledger {
  int allocations = 0;
  int frees = 0;
  int modules = 0;
  int waits = 0;
  int launches = 0;
  bool in_call =
      false;  ///< So that a test can tell the emulator's use of the heap from flipfold's.
  /// A test sets these: a CUresult for every call from now on, and one for each allocation.
  int loss = 0;
  int allocation_error = 0;

  bool operator==(const Ledger&) const = default;
};

}  // namespace emulator

extern "C" emulator::Ledger* emulator_ledger();
