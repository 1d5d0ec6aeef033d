#include "workers/worker_target.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <utility>

#include "cases/words.hpp"
#include "core/text.hpp"

namespace flipfold::conformance {
namespace {

using Status = Outcome::Status;

/// Oclgrind interprets each instruction of each thread.
constexpr std::int64_t oclgrind_elements = 6000;

std::string listed(const auto& numbers) { return fmt::format("{}", fmt::join(numbers, ",")); }

std::array<std::int64_t, 2> starts_of(const Memory& memory) {
  constexpr std::int64_t page = 4096;
  return {0, (std::ssize(memory.buffers[0]) + page - 1) / page * page};
}

Message request_for(const char* verb, const Case& c, const Memory& memory) {
  Message request{verb};
  request.add("case", to_string(c)).add("op", std::string(op_name(c.op)));
  request.add("form", std::string(form_names[static_cast<std::size_t>(c.form)]));
  request.add("starts", listed(starts_of(memory)));
  request.add("sizes", listed(std::array{memory.buffers[0].size(), memory.buffers[1].size()}));
  for (const auto& [side, place] :
       {std::pair{"source", &memory.source}, {"destination", &memory.destination}}) {
    const auto add = [&, side = side](const char* key, const auto& value) {
      request.add(fmt::format("{}.{}", side, key), fmt::format("{}", value));
    };
    add("type", to_string(place->element));
    add("element_bytes", place->element.size);
    add("buffer", place->buffer);
    add("offset", place->first);
    add("shape", listed(place->shape));
    add("strides", listed(place->strides));
  }
  if (c.dims) request.add("dims", listed(*c.dims));
  if (c.range) request.add("range", listed(std::array{c.range->start, c.range->stop}));
  if (c.keepdims) request.add("keepdims", "1");
  if (c.map != Map::identity) request.add("map", std::string(name(c.map)));
  if (c.init) request.add("init", to_string(*c.init));
  if (c.dtype || c.out_type) request.add("dtype", to_string(destination_element(c)));
  if (c.exact) request.add("exact", "1");
  if (c.user) request.add("operator", std::string(name(*c.user)));
  if (c.group) request.add("group", listed(*c.group));
  for (const auto& [knob, member] : knobs) {
    if (c.*member) request.add(knob, std::to_string(*(c.*member)));
  }
  return request;
}

/// With pread or pwrite. Unlike a mapping, they survive a worker that shrinks the file.
bool transfer(const auto& move, int file, auto* bytes, std::size_t size, std::int64_t start) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t count =
        move(file, bytes + done, size - done, start + static_cast<std::int64_t>(done));
    if (count <= 0) return false;
    done += static_cast<std::size_t>(count);
  }
  return true;
}

Declaration read_hello(const Message& hello, const WorkerOptions& options) {
  if (hello.find("protocol") != std::to_string(adapter::protocol_version)) {
    detail::refuse("it speaks protocol ", quote(hello.find("protocol").value_or("")),
                   ", and this flipfold speaks ", adapter::protocol_version);
  }
  const auto text = [&](const char* key, const char* otherwise) {
    return hello.find(key).value_or(otherwise);
  };
  Declaration declared{
      text("name", "unnamed"), text("version", ""), {}, text("compiles", "0") == "1", {}};
  for (const std::string lines = text("supports", "");
       const std::string_view line : split(lines, "\n")) {
    declared.supports.emplace_back(options.oclgrind
                                       ? fmt::format("{} elements=0:{}", line, oclgrind_elements)
                                       : std::string(line));
  }
  if (declared.supports.empty()) detail::refuse("it declares nothing that it supports");
  const std::string library = fmt::format("{} {}", declared.library, declared.version);
  declared.device = {
      .id = text("device", "cpu"),
      .name = text("hardware", "").empty() ? text("device", "cpu") : text("hardware", ""),
      .driver = text("driver", library.c_str()),
      .compute_units = static_cast<int>(parse_integer("compute_units", text("compute_units", "0"))),
      .has_f64 = text("f64", "1") == "1",
      .has_subnormals = text("subnormals", "1") == "1",
      .emulated = options.oclgrind || text("emulated", "0") == "1"};
  for (const Support& support : declared.supports) {
    declared.device.max_block_size =
        std::max(declared.device.max_block_size,
                 static_cast<int>(support.nearest("block_size", INT32_MAX).value_or(1)));
  }
  return declared;
}

std::string last_line(const std::string& text) {
  const auto lines = split(text, "\r\n");
  return lines.empty() ? "" : fmt::format(": {:.300}", lines.back());
}

}  // namespace

WorkerTarget::WorkerTarget(std::string name, Command command, WorkerOptions options)
    : name_(std::move(name)),
      command_(std::move(command)),
      options_(std::move(options)),
      memory_(memfd_create("flipfold-arrays", MFD_CLOEXEC)),
      checker_log_(memfd_create("flipfold-checker", MFD_CLOEXEC)) {
  try {
    start();
  } catch (const WorkerLost& lost) {
    throw DeviceNotFound(lost.cause + last_line(process_->take_log()));
  }
}

std::unique_ptr<WorkerTarget> WorkerTarget::clone() const {
  return std::make_unique<WorkerTarget>(name_, command_, options_);
}

void WorkerTarget::start() {
  Command command = command_;
  command.environment.push_back(fmt::format("FLIPFOLD_PROTOCOL={}", adapter::protocol_version));
  if (!options_.disk_cache) command.environment.emplace_back("FLIPFOLD_CACHE_DIR=");
  if (!options_.build_options.empty())
    command.environment.push_back("FLIPFOLD_OPENCL_OPTIONS=" + options_.build_options);
  if (options_.oclgrind) {
    // Its optimiser and its inliner make intrinsics, such as a rotation, that it cannot then run.
    command.words.insert(command.words.begin(),
                         {"oclgrind", "--build-options", "-cl-opt-disable -Dalways_inline=unused",
                          "--data-races", "--uniform-writes", "--max-errors", "3", "--num-threads",
                          "1", "--log", "/proc/self/fd/5"});
  }
  process_ = std::make_unique<Process>(command, std::vector{memory_.get(), checker_log_.get()});
  const Message hello = process_->receive(options_.compile_limit, "starting");
  try {
    if (hello.verb != "hello") throw Error(hello.find("message").value_or("it did not say hello"));
    // A caller may be holding a reference into the first.
    if (declaration_.supports.empty()) declaration_ = read_hello(hello, options_);
  } catch (const Error& error) {
    process_->take_log();
    throw WorkerLost{false, error.what()};
  }
  process_->take_log();
}

Message WorkerTarget::exchange(const Message& request) {
  if (process_ == nullptr) start();
  process_->send(request);
  const double scale = 1 + static_cast<double>(elements_) / 1e7;
  Message reply = process_->receive(options_.compile_limit * scale, "compiling");
  if (reply.verb == "running")
    reply = process_->receive(options_.run_limit * scale * (options_.oclgrind ? 10 : 1), "running");
  if (reply.verb == "running" || reply.verb == "hello" || reply.verb == "unavailable") {
    throw WorkerLost{false, "it sent a garbled reply, " + quote(reply.encode())};
  }
  return reply;
}

Outcome WorkerTarget::call(const char* verb, const Case& c, const Memory& memory) {
  const std::array starts = starts_of(memory);
  // One byte more, since nothing can map an empty file.
  bool shared = ftruncate(memory_.get(), starts[1] + std::ssize(memory.buffers[1]) + 1) == 0;
  for (std::size_t i = 0; i < starts.size(); ++i) {
    shared = shared && transfer(pwrite, memory_.get(), memory.buffers[i].data(),
                                memory.buffers[i].size(), starts[i]);
  }
  if (!shared) throw_system_error("share a case's arrays");
  elements_ = element_count(c.shape);

  Outcome outcome;
  try {
    const Message reply = exchange(request_for(verb, c, memory));
    outcome = {reply.verb == "done"          ? Status::done
               : reply.verb == "refused"     ? Status::refused
               : reply.verb == "unsupported" ? Status::unsupported
                                             : Status::failed,
               reply.find("message").value_or("")};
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

Outcome WorkerTarget::run(const Case& c, Memory& memory) {
  Outcome outcome = call("run", c, memory);
  const std::array starts = starts_of(memory);
  for (std::size_t i = 0; i < starts.size() && outcome.status < Status::failed; ++i) {
    if (!transfer(pread, memory_.get(), memory.buffers[i].data(), memory.buffers[i].size(),
                  starts[i])) {
      return {Status::crashed, "it cut the shared memory short", outcome.log};
    }
  }
  return outcome;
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
