// The emulator for NVRTC. It compiles a kernel's text with the compiler that built the tests.
#include <nvrtc.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <regex>
#include <sstream>
#include <string>
#include <vector>

#include "emulator_paths.hpp"
#include "emulator_text.hpp"
#include "image.hpp"
#include "testing/scratch_folder.hpp"

struct _nvrtcProgram {
  std::string source;
  std::string log;
  std::string image;
};

namespace {

/// ThreadSanitizer's run time is not linked. Its instrumentation calls access_checks.cpp instead.
constexpr const char* flags =
    " -std=c++20 -O1 -Werror=undef -pipe -fPIC -shared -nostdlib -fno-exceptions "
    "-fasynchronous-unwind-tables"
    " -fno-strict-aliasing -ffp-contract=off -fsanitize=thread";

std::string contents(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

/// Turns `asm("a.b %0, %1;" : "=f"(x) : "h"(y))` into `x = emulator::a_b(y)`.
std::string without_ptx(std::string source) {
  static const std::regex statement(R"re(asm\("(\S+) %0, %1;" : "=."\((\w+)\) : "."\((\w+)\)\))re");
  for (std::smatch found; std::regex_search(source, found, statement);) {
    std::string name = found[1];
    std::replace(name.begin(), name.end(), '.', '_');
    source.replace(found.position(), found.length(),
                   found.str(2) + " = emulator::" + name + "(" + found.str(3) + ")");
  }
  return source;
}

nvrtcResult give_size(std::size_t* to, std::size_t size) {
  *to = size;
  return NVRTC_SUCCESS;
}

nvrtcResult give_bytes(char* to, const char* from, std::size_t size) {
  std::copy_n(from, size, to);
  return NVRTC_SUCCESS;
}

}  // namespace

nvrtcResult nvrtcVersion(int* major, int* minor) {
  *major = 12;
  *minor = 0;
  return NVRTC_SUCCESS;
}

const char* nvrtcGetErrorString(nvrtcResult result) {
  return result == NVRTC_ERROR_COMPILATION ? "NVRTC_ERROR_COMPILATION" : "an emulated NVRTC error";
}

nvrtcResult nvrtcGetNumSupportedArchs(int* count) {
  *count = 1;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetSupportedArchs(int* architectures) {
  *architectures = 90;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char* /*name*/,
                               int headers, const char* const* /*texts*/,
                               const char* const* /*names*/) {
  if (headers != 0) return NVRTC_ERROR_INVALID_INPUT;
  *program = new _nvrtcProgram{source, "", ""};
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program) {
  delete *program;
  *program = nullptr;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char* const* options) {
  // It can neither fuse nor make PTX, so it takes no options that would.
  const std::vector<std::string> given(options, options + count);
  for (const char* const needed : {"--fmad=false", "--gpu-architecture=sm_90"}) {
    if (std::find(given.begin(), given.end(), needed) == given.end())
      return NVRTC_ERROR_INVALID_OPTION;
  }

  const flipfold::testing::ScratchFolder folder;
  std::ofstream(folder.path() / "kernel.cpp")
      << emulator::text::module_hpp << emulator::text::language_hpp << "#line 1\n"
      << without_ptx(program->source) << "\nEMULATOR_EXPORT\n";
  const std::string command = "cd '" + folder.path().string() + "' && " EMULATOR_COMPILER + flags +
                              " kernel.cpp '" EMULATOR_DRIVER "' -o kernel.so 2>log";
  // NOLINTNEXTLINE(concurrency-mt-unsafe,bugprone-command-processor): a test's own command
  const int status = std::system(command.c_str());
  program->log = contents(folder.path() / "log");
  if (status != 0) return NVRTC_ERROR_COMPILATION;

  const std::string library = contents(folder.path() / "kernel.so");
  const emulator::ImageHeader header{.library_bytes = library.size()};
  program->image = std::string(reinterpret_cast<const char*>(&header), sizeof header) + library;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, std::size_t* size) {
  return give_size(size, program->log.size() + 1);
}

nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char* log) {
  return give_bytes(log, program->log.c_str(), program->log.size() + 1);
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, std::size_t* size) {
  return give_size(size, program->image.size());
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char* image) {
  return give_bytes(image, program->image.data(), program->image.size());
}

nvrtcResult nvrtcGetPTXSize(nvrtcProgram /*program*/, std::size_t* /*size*/) {
  return NVRTC_ERROR_INVALID_PROGRAM;
}

nvrtcResult nvrtcGetPTX(nvrtcProgram /*program*/, char* /*ptx*/) {
  return NVRTC_ERROR_INVALID_PROGRAM;
}
