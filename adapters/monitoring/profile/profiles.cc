#include "adapters/monitoring/profile/profiles.h"

#include <absl/debugging/symbolize.h>
#include <absl/strings/str_replace.h>
#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/mman.h>

#include <array>
#include <charconv>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <mutex>

#include "reckon/text.h"
#include "store/io/files.h"

// Null unless the program links them.
extern "C" {
[[gnu::weak]] int ProfilerStart(const char* path);
[[gnu::weak]] void ProfilerStop();
[[gnu::weak]] int mallctl(const char* name, void* old_value, size_t* old_size, void* new_value, size_t new_size);
}

namespace reckon {
namespace {

using Response = HttpServer::Response;

constexpr int kLongestSeconds = 600;
constexpr size_t kLog2BytesBetweenSamples = 16;
constexpr int kNotImplemented = 501;

std::mutex stop_mutex;
std::condition_variable stop_signal;
bool stopped = false;
bool sampling_heap = false;

// Both libraries write only to a path, and the root file system may be read-only.
struct MemoryFile {
  Descriptor descriptor{memfd_create("profile", MFD_CLOEXEC)};
  std::string path = fmt::format("/proc/self/fd/{}", descriptor.get());
};

template <typename T>
bool tell_jemalloc(const char* name, T value) {
  return mallctl != nullptr && mallctl(name, nullptr, nullptr, static_cast<void*>(&value), sizeof value) == 0;
}

Response attachment(Result<std::string> profile) {
  if (!profile) return {500, profile.error().message + "\n"};
  return {200, std::move(*profile), "application/octet-stream"};
}

// pprof shows the body only with this header.
Response refusal(int status, std::string_view why) {
  return {.status = status, .body = fmt::format("{}\n", why), .headers = {{"X-Go-Pprof", "1"}}};
}

Response serve_cpu(const HttpServer::Request& request) {
  if (ProfilerStart == nullptr)
    return refusal(kNotImplemented,
                   "this program has no CPU profiler; link it with -Wl,--no-as-needed -lprofiler (gperftools)");
  int seconds = 30;
  if (const auto given = request.query.find("seconds"); given != request.query.end()) {
    const std::string_view text = given->second;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), seconds);
    if (error != std::errc() || end != text.end() || seconds < 1 || seconds > kLongestSeconds)
      return refusal(400, "seconds takes a whole number from 1 to 600");
  }
  static std::mutex one_at_a_time;
  const std::unique_lock turn(one_at_a_time, std::try_to_lock);
  if (!turn) return refusal(409, "another CPU profile is being taken; try again when it ends");
  const MemoryFile file;
  if (ProfilerStart(file.path.c_str()) == 0) return refusal(500, "gperftools cannot start a profile");
  std::unique_lock lock(stop_mutex);
  stop_signal.wait_for(lock, std::chrono::seconds(seconds), [] { return stopped; });
  ProfilerStop();
  return attachment(read_file(file.path));
}

const void* address_in(std::string_view hex) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it is looked up, and never followed.
  return reinterpret_cast<const void*>(std::strtoull(std::string(hex).c_str(), nullptr, 16));
}

const void* library_at(const void* address) {
  Dl_info found{};
  return dladdr(address, &found) != 0 ? found.dli_fbase : nullptr;
}

// With jemalloc's own frames, every byte would be charged to it.
std::string without_allocator(std::string_view stack) {
  const void* jemalloc = library_at(reinterpret_cast<const void*>(mallctl));
  std::string callers;
  for (const std::string_view frame : split(stack, ' ')) {
    if (frame == "@" || (callers.empty() && library_at(address_in(frame)) == jemalloc)) continue;
    callers.append(" ").append(frame);
  }
  return callers;
}

// jemalloc puts "@ STACK" above "  t*: COUNTS", and lines for each thread below. pprof reads "COUNTS @ STACK".
std::string as_pprof_text(std::string_view dump) {
  constexpr std::string_view kAllThreads = "  t*: ";
  const size_t maps = std::min(dump.find("MAPPED_LIBRARIES:"), dump.size());
  const std::vector<std::string_view> lines = split(dump.substr(0, maps), '\n');
  std::string text;
  for (size_t i = 1; i < lines.size(); ++i) {
    if (!lines[i].starts_with(kAllThreads)) continue;
    const std::string_view counts = lines[i].substr(kAllThreads.size());
    text += i == 1 ? fmt::format("heap profile: {} @ {}\n", counts, lines[0])
                   : fmt::format("{} @{}\n", counts, without_allocator(lines[i - 1]));
  }
  return text.append(dump.substr(maps));
}

Response serve_heap() {
  if (!sampling_heap)
    return refusal(
        kNotImplemented,
        "this program has no heap profiler; link it with -Wl,--no-as-needed -ljemalloc, and set MALLOC_CONF=prof:true");
  const MemoryFile file;
  if (!tell_jemalloc("prof.dump", file.path.c_str())) return refusal(500, "jemalloc cannot write a profile");
  Result<std::string> dump = read_file(file.path);
  if (dump) *dump = as_pprof_text(*dump);
  return attachment(std::move(dump));
}

}  // namespace

void start_profiling() {
  stopped = false;
  sampling_heap = tell_jemalloc("prof.reset", kLog2BytesBetweenSamples) && tell_jemalloc("prof.active", true);
}

void stop_profiling() {
  tell_jemalloc("prof.active", false);
  const std::scoped_lock lock(stop_mutex);
  stopped = true;
  stop_signal.notify_all();
}

Response serve_profile(const HttpServer::Request& request) {
  if (request.path == "/debug/pprof/profile") return serve_cpu(request);
  if (request.path == "/debug/pprof/heap") return serve_heap();
  const bool index = request.path == "/debug/pprof/" || request.path == "/debug/pprof";
  return {index ? 200 : 404,
          "give one of these to 'go tool pprof':\n/debug/pprof/profile?seconds=30\n/debug/pprof/heap\n"};
}

Response serve_symbols(const HttpServer::Request& request) {
  Response response;
  std::array<char, 1024> name{};
  for (const std::string_view word : split(request.body, '+')) {
    if (!absl::Symbolize(address_in(word), name.data(), name.size())) continue;
    // pprof would drop the brackets and leave the colons.
    response.body += fmt::format("{} {}\n", word, absl::StrReplaceAll(name.data(), {{"(anonymous namespace)::", ""}}));
  }
  return response;
}

}  // namespace reckon
