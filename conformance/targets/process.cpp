#include "targets/process.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "flipfold/error.hpp"
#include "targets/interrupt.hpp"
#include "targets/replies.hpp"

namespace flipfold::conformance {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t log_bytes = 8192;

Clock::time_point after(double seconds) {
  return Clock::now() +
         std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}

std::vector<char*> pointers(const std::vector<std::string>& texts) {
  std::vector<char*> list;
  list.reserve(texts.size() + 1);
  for (const std::string& text : texts) list.push_back(const_cast<char*>(text.c_str()));
  list.push_back(nullptr);
  return list;
}

std::vector<std::string> environment_with(std::vector<std::string> given) {
  const std::size_t count = given.size();
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view name(*entry, std::strcspn(*entry, "=") + 1);
    const auto sets_it = [&](const std::string& one) { return one.starts_with(name); };
    if (std::none_of(given.begin(), given.begin() + count, sets_it)) given.emplace_back(*entry);
  }
  return given;
}

}  // namespace

Process::Process(const Command& command, const std::vector<int>& shared) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw_system_error("make a socket");
  socket_ = Descriptor(ends[0]);
  const Descriptor their_socket(ends[1]);
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_system_error("make a pipe");
  output_ = Descriptor(ends[0]);
  const Descriptor their_output(ends[1]);
  fcntl(output_.get(), F_SETFL, O_NONBLOCK);
  const Descriptor nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));

  std::vector<int> given{nothing.get(), their_output.get(), their_output.get(), their_socket.get()};
  given.insert(given.end(), shared.begin(), shared.end());
  const std::vector<std::string> environment = environment_with(command.environment);
  const std::vector<char*> words = pointers(command.words);
  const std::vector<char*> variables = pointers(environment);
  const std::string not_found = "cannot run " + command.words.front() + "\n";

  id_ = fork();
  if (id_ < 0) throw_system_error("start a worker");
  if (id_ == 0) {  // Other threads may hold locks, so nothing here allocates.
    setpgid(0, 0);
    lifeline_.tie(getpid());
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (std::size_t i = 0; i < given.size(); ++i) dup2(given[i], static_cast<int>(i));
    execvpe(words.front(), words.data(), variables.data());
    _exit(write(STDERR_FILENO, not_found.data(), not_found.size()) < 0 ? 126 : 127);
  }
  setpgid(id_, id_);
}

// A closed socket asks it to end, and a checker that wraps it may then have a report to write.
Process::~Process() { end(is_interrupted() ? 0 : 5); }

std::int64_t Process::private_bytes() const {
  std::int64_t pages = 0;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    pid_t process = 0;
    std::istringstream(entry.path().filename()) >> process;
    if (process == 0 || getpgid(process) != id_) continue;
    std::int64_t mapped = 0;
    std::int64_t resident = 0;
    std::int64_t shared = 0;
    if (std::ifstream(entry.path() / "statm") >> mapped >> resident >> shared)
      pages += resident - shared;
  }
  return pages * sysconf(_SC_PAGESIZE);
}

void Process::pause() {
  if (id_ == 0 || std::exchange(paused_, true)) return;
  kill(-id_, SIGSTOP);
  siginfo_t change{};
  waitid(P_PID, static_cast<id_t>(id_), &change, WSTOPPED | WEXITED | WNOWAIT);
}

void Process::resume() {
  if (id_ != 0 && std::exchange(paused_, false)) kill(-id_, SIGCONT);
}

void Process::send(const Message& message) {
  resume();
  // If it has gone, or does not read, `receive` will say so.
  const std::string text = message.encode();
  ::send(socket_.get(), text.data(), text.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
}

Message Process::receive(double seconds, const char* awaited) {
  const Clock::time_point deadline = after(seconds);
  for (bool prints = true;;) {
    try {
      if (std::optional<Message> reply = take_reply(received_)) return *reply;
    } catch (const InvalidArgument& error) {
      lose(error.what());
    }
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
    if (left <= 0)
      lose(fmt::format("it was still {} after {:.3g} seconds", awaited, seconds), true);

    std::array<pollfd, 3> watched{{{socket_.get(), POLLIN, 0},
                                   {prints ? output_.get() : -1, POLLIN, 0},
                                   {interrupt_descriptor(), POLLIN, 0}}};
    poll(watched.data(), watched.size(), static_cast<int>(std::min<std::int64_t>(left, 60'000)));
    if (is_interrupted()) throw Interrupted();
    if (watched[1].revents != 0) prints = drain_log();
    if (watched[0].revents == 0) continue;
    std::array<char, 4096> piece{};
    const ssize_t count = read(socket_.get(), piece.data(), piece.size());
    if (count <= 0) lose(end(1));
    received_.append(piece.data(), static_cast<std::size_t>(count));
  }
}

std::string Process::take_log() {
  drain_log();
  return std::exchange(log_, "");
}

bool Process::drain_log() {
  std::array<char, 1 << 16> piece;  // As much as a pipe holds.
  const ssize_t count = read(output_.get(), piece.data(), piece.size());
  if (count > 0) log_.append(piece.data(), static_cast<std::size_t>(count));
  if (log_.size() > log_bytes) log_ = "..." + log_.substr(log_.size() - log_bytes + 3);
  return count != 0;
}

std::string Process::end(double seconds) {
  if (id_ == 0) return "";
  resume();
  socket_ = {};
  // It is not reaped yet, so that its group's number cannot pass to another.
  siginfo_t ending{};
  for (const Clock::time_point deadline = after(seconds);
       ending.si_pid == 0 && Clock::now() < deadline;) {
    waitid(P_PID, static_cast<id_t>(id_), &ending, WEXITED | WNOHANG | WNOWAIT);
    drain_log();
    if (ending.si_pid == 0) poll(nullptr, 0, 1);
  }
  kill(-id_, SIGKILL);
  waitpid(std::exchange(id_, 0), nullptr, 0);
  if (ending.si_pid == 0) return "it closed its socket";
  // A shell passes on its command's signal like this.
  const bool exited = ending.si_code == CLD_EXITED;
  if (exited && (ending.si_status <= 128 || ending.si_status >= 128 + 32)) {
    return fmt::format("it exited with status {}", ending.si_status);
  }
  const int number = ending.si_status - (exited ? 128 : 0);
  const char* const name = sigabbrev_np(number);
  return fmt::format("it was killed by signal {} (SIG{})", number, name != nullptr ? name : "RT");
}

void Process::lose(const std::string& cause, bool timed_out) {
  end(0);
  throw WorkerLost{timed_out, cause};
}

}  // namespace flipfold::conformance
