// Ctrl-C, as something that a run can stop at and still report.
#pragma once

namespace flipfold::conformance {

/// Thrown by whatever waits for a worker.
struct Interrupted {};

/// From now on the first SIGINT, SIGTERM or SIGHUP sets `is_interrupted`. A second one ends the
/// process.
void catch_interrupts();
bool is_interrupted();
/// For poll: readable once there has been one. Negative until `catch_interrupts`.
int interrupt_descriptor();

}  // namespace flipfold::conformance
