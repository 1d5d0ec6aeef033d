#include "targets/worker_target.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <utility>

#include "cases/words.hpp"
#include "core/text.hpp"
#include "targets/catalogue.hpp"
#include "targets/replies.hpp"

namespace flipfold::conformance {
namespace {

using Status = Outcome::Status;

/// Oclgrind interprets each instruction of each thread.
constexpr const char* oclgrind_limits = "elements=0:6000";

constexpr std::size_t most_remembered_calls = 2000;

std::string listed(const auto& numbers) { return fmt::format("{}", fmt::join(numbers, ",")); }

/// For glibc: huge pages for every large block, and no return of freed ones, which a library that
/// allocates its result would have to fault in again. Nor may the thread's cache keep the scraps
/// beside an aligned block, since the block is then too short to be used again.
constexpr const char* timed_allocator =
    "GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.mmap_max=0:"
    "glibc.malloc.trim_threshold=1099511627776:glibc.malloc.tcache_count=1";
/// Likewise for a worker that is only checked, which gives back what it has past 2 GiB.
constexpr const char* checked_allocator =
    "GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold="
    "2147483648";

Message request_for(const char* verb, const Case& c, const Memory& memory) {
  Message request{verb};
  request.add("case", to_string(c)).add("op", std::string(op_name(c.op)));
  request.add("form", std::string(conformance::name(c.form)));
  const std::array starts = SharedArrays::starts_of(memory);
  request.add("starts", listed(std::array{starts[0], starts[1]}));
  if (request.verb == "load") request.add("result_start", std::to_string(starts[2]));
  request.add("sizes", listed(std::array{memory.buffers[0].size(), memory.buffers[1].size()}));
  const auto describe = [&](const char* name, const Place& place) {
    const auto add = [&](const char* key, const auto& value) {
      request.add(fmt::format("{}.{}", name, key), fmt::format("{}", value));
    };
    add("type", to_string(place.element));
    add("element_bytes", place.element.size);
    add("buffer", place.buffer);
    add("offset", place.first);
    add("shape", listed(place.shape));
    add("strides", listed(place.strides));
  };
  describe("source", memory.source);
  describe("destination", memory.destination);
  for (const auto& [name, member] : option_arrays) {
    if (const std::optional<Place>& place = memory.*member) describe(name, *place);
  }
  if (c.dims) request.add("dims", listed(*c.dims));
  if (c.range) request.add("range", listed(std::array{c.range->start, c.range->stop}));
  if (c.keepdims) request.add("keepdims", "1");
  if (c.map != Map::identity) request.add("map", std::string(name(c.map)));
  if (c.init) request.add("init", to_string(*c.init));
  if (c.dtype || c.out_type) request.add("dtype", to_string(destination_element(c)));
  if (c.exact) request.add("exact", "1");
  if (c.correction) request.add("correction", fmt::format("{}", *c.correction));
  if (c.skip_nan) request.add("skip_nan", "1");
  if (c.batch_invariant) request.add("batch_invariant", "1");
  if (c.user) request.add("operator", std::string(name(*c.user)));
  if (c.group) request.add("group", listed(*c.group));
  for (const auto& [knob, member] : knobs) {
    if (c.*member) request.add(knob, std::to_string(*(c.*member)));
  }
  return request;
}

std::string last_line(const std::string& text) {
  const auto lines = split(text, "\r\n");
  return lines.empty() ? "" : fmt::format(": {:.300}", lines.back());
}

}  // namespace

WorkerTarget::WorkerTarget(std::string invocation, Command command, WorkerOptions options)
    : invocation_(std::move(invocation)),
      name_(invocation_),
      command_(std::move(command)),
      options_(std::move(options)),
      arrays_(options_.arrays != nullptr ? options_.arrays : std::make_shared<SharedArrays>()),
      checker_log_(memfd_create("flipfold-checker", MFD_CLOEXEC)) {
  try {
    start();
  } catch (const WorkerLost& lost) {
    throw DeviceNotFound(lost.cause + last_line(process_->take_log()));
  }
}

std::unique_ptr<WorkerTarget> WorkerTarget::clone() const {
  auto twin = std::make_unique<WorkerTarget>(invocation_, command_, options_);
  twin->set_label(name_);
  return twin;
}

bool WorkerTarget::is_flipfold() const { return is_device(invocation_); }

void WorkerTarget::start() {
  Command command = command_;
  command.environment.push_back(fmt::format("FLIPFOLD_PROTOCOL={}", adapter::protocol_version));
  command.environment.emplace_back(options_.timed ? timed_allocator : checked_allocator);
  if (!options_.timed) {
    command.environment.emplace_back("FLIPFOLD_CACHE_DIR=");
    // Threads that spin between calls would take a core from the judge or from another worker.
    command.environment.emplace_back("OMP_WAIT_POLICY=passive");
  }
  if (!options_.build_options.empty())
    command.environment.push_back("FLIPFOLD_OPENCL_OPTIONS=" + options_.build_options);
  if (options_.oclgrind) {
    // Its optimiser and its inliner make intrinsics, such as a rotation, that it cannot then run.
    command.words.insert(command.words.begin(),
                         {"oclgrind", "--build-options", "-cl-opt-disable -Dalways_inline=unused",
                          "--data-races", "--uniform-writes", "--max-errors", "3", "--num-threads",
                          "1", "--log", "/proc/self/fd/5"});
  }
  process_ =
      std::make_unique<Process>(command, std::vector{arrays_->descriptor(), checker_log_.get()});
  const Message hello = process_->receive(options_.compile_limit, "starting");
  try {
    if (hello.verb != "hello") throw Error(hello.find("message").value_or("it did not say hello"));
    // A caller may be holding a reference into the first.
    if (declaration_.supports.empty()) {
      declaration_ = read_hello(hello, options_.oclgrind ? oclgrind_limits : "");
      declaration_.device.emulated |= options_.oclgrind;
    }
  } catch (const Error& error) {
    process_->take_log();
    throw WorkerLost{false, error.what()};
  }
  process_->take_log();
}

void WorkerTarget::stop_if_grown() {
  constexpr std::int64_t most_bytes = std::int64_t{2} << 30;
  if (process_ != nullptr && declaration_.compiles && process_->private_bytes() > most_bytes)
    stop();
}

Message WorkerTarget::exchange(const Message& request) {
  if (process_ == nullptr) start();
  process_->send(request);
  return await_reply();
}

Message WorkerTarget::await_reply() {
  const double scale = 1 + static_cast<double>(elements_) / 1e7;
  Message reply = process_->receive(options_.compile_limit * scale, "compiling");
  if (reply.verb == "running") {
    const double limit = options_.oclgrind       ? 10 * options_.run_limit
                         : declaration_.compiles ? options_.run_limit_if_compiling
                                                 : options_.run_limit;
    reply = process_->receive(limit * scale, "running");
  }
  if (reply.verb == "running" || reply.verb == "hello" || reply.verb == "unavailable") {
    throw WorkerLost{false, "it sent a garbled reply, " + quote(reply.encode())};
  }
  return reply;
}

Outcome WorkerTarget::call(const char* verb, const Case& c, const Memory& memory) {
  elements_ = element_count(c.shape);

  Outcome outcome;
  try {
    Message request = request_for(verb, c, memory);
    if (std::exchange(uploaded_, false)) request.add("uploaded", "1");
    const Message reply = exchange(request);
    outcome = {reply.verb == "done"          ? Status::done
               : reply.verb == "refused"     ? Status::refused
               : reply.verb == "unsupported" ? Status::unsupported
                                             : Status::failed,
               reply.find("message").value_or("")};
    outcome.seconds = 1e-9 * std::strtod(reply.find("nanoseconds").value_or("0").c_str(), nullptr);
  } catch (const WorkerLost& lost) {
    outcome = {lost.timed_out ? Status::timed_out : Status::crashed, lost.cause};
  }
  outcome.log = process_->take_log();

  std::string report(4096, '\0');
  report.resize(std::max<ssize_t>(pread(checker_log_.get(), report.data(), report.size(), 0), 0));
  if (const auto lines = split(report, "\n"); !lines.empty()) {
    outcome = {Status::flagged, fmt::format("Oclgrind reports: {}", lines.front()), report};
    if (ftruncate(checker_log_.get(), 0) != 0) throw_system_error("empty Oclgrind's log");
  }
  // After any error a device may be lost, and the next case must not be charged for that.
  if (outcome.status > Status::failed || (outcome.status == Status::failed && device().id != "cpu"))
    stop();
  return outcome;
}

Outcome WorkerTarget::run(const Case& c, const Memory& before, Memory& after) {
  if (process_ == nullptr) history_.clear();
  if (history_.size() == most_remembered_calls) history_.pop_front();
  history_.push_back(to_string(c));
  arrays_->put(before);
  Outcome outcome = call("run", c, before);
  after = arrays_->borrow(before);
  return outcome;
}

void WorkerTarget::begin_upload(const Case& c, const Memory& memory) {
  elements_ = element_count(c.shape);
  if (process_ != nullptr) process_->send(request_for("upload", c, memory));
}

void WorkerTarget::end_upload() {
  try {
    uploaded_ = process_ != nullptr && await_reply().verb == "done";
  } catch (const WorkerLost&) {
    stop();
  }
}

Outcome WorkerTarget::load(const Case& c, const Memory& memory) { return call("load", c, memory); }

std::optional<Message> WorkerTarget::ask(const Message& request) {
  try {
    Message reply = exchange(request);
    if (reply.verb == "failed")
      throw WorkerLost{false, reply.find("message").value_or("it failed")};
    return reply.verb == "done" ? std::optional(std::move(reply)) : std::nullopt;
  } catch (const WorkerLost& lost) {
    const std::string log = process_->take_log();
    stop();
    throw Error(fmt::format("{}: {}{}", name_, lost.cause, last_line(log)));
  }
}

}  // namespace flipfold::conformance
