#include "c/status.hpp"

#include <array>
#include <cstdio>
#include <new>

#include "flipfold/error.hpp"

namespace flipfold::detail::c {
namespace {

/// It needs no heap, which may be what has run out. A compiler's long log is cut short.
thread_local std::array<char, 2048> message;

flipfold_status failed(flipfold_status status, const char* text) {
  std::snprintf(message.data(), message.size(), "%s", text);
  return status;
}

}  // namespace

flipfold_status succeeded() noexcept {
  message[0] = '\0';
  return FLIPFOLD_OK;
}

flipfold_status status_of_current_exception() noexcept {
  try {
    throw;
  } catch (const InvalidArgument& error) {
    return failed(FLIPFOLD_INVALID_ARGUMENT, error.what());
  } catch (const Unsupported& error) {
    return failed(FLIPFOLD_UNSUPPORTED, error.what());
  } catch (const DeviceNotFound& error) {
    return failed(FLIPFOLD_DEVICE_NOT_FOUND, error.what());
  } catch (const OutOfMemory& error) {
    return failed(FLIPFOLD_OUT_OF_MEMORY, error.what());
  } catch (const std::bad_alloc&) {
    return failed(FLIPFOLD_OUT_OF_MEMORY, "the host is out of memory");
  } catch (const DeviceLost& error) {
    return failed(FLIPFOLD_DEVICE_LOST, error.what());
  } catch (const DeviceError& error) {
    return failed(FLIPFOLD_DEVICE_ERROR, error.what());
  } catch (const std::exception& error) {
    return failed(FLIPFOLD_OTHER_ERROR, error.what());
  } catch (...) {
    return failed(FLIPFOLD_OTHER_ERROR, "the caller's pool threw an exception");
  }
}

}  // namespace flipfold::detail::c

const char* flipfold_last_error() { return flipfold::detail::c::message.data(); }
