#include "targets/interrupt.hpp"

#include <sys/eventfd.h>

#include <atomic>
#include <csignal>

namespace flipfold::conformance {
namespace {

// A signal handler can reach nothing else.
std::atomic<bool> interrupted = false;
std::atomic<int> descriptor = -1;

void on_signal(int /*number*/) {
  interrupted = true;
  eventfd_write(descriptor, 1);
}

}  // namespace

void catch_interrupts() {
  descriptor = eventfd(0, EFD_CLOEXEC);
  struct sigaction action{};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
  struct sigaction hang_up{};
  sigaction(SIGHUP, nullptr, &hang_up);
  if (hang_up.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);  // nohup has it ignored.
}

bool is_interrupted() { return interrupted; }

int interrupt_descriptor() { return descriptor; }

}  // namespace flipfold::conformance
