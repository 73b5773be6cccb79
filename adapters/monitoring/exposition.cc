#include "adapters/monitoring/exposition.h"

#include <dirent.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>

#include "reckon/clock.h"
#include "reckon/json.h"
#include "reckon/text.h"
#include "store/io/files.h"

namespace reckon {
namespace {

void append_quoted(const Value& value, std::string& out) {
  out += '"';
  // It leaves no line break, and no byte that is not UTF-8.
  for (const char c : value.is_string() ? printable(value.str()) : to_json(value)) {
    if (c == '\\' || c == '"') out += '\\';
    out += c;
  }
  out += '"';
}

int64_t open_descriptors() {
  DIR* folder = opendir("/proc/self/fd");
  if (folder == nullptr) return 0;
  int64_t count = -1;  // The listing's own.
  while (const dirent* entry = readdir(folder)) count += entry->d_name[0] != '.' ? 1 : 0;
  closedir(folder);
  return count;
}

int64_t bytes_in(const std::vector<std::string_view>& page_counts, size_t index) {
  int64_t pages = 0;
  if (index < page_counts.size()) std::from_chars(page_counts[index].begin(), page_counts[index].end(), pages);
  return pages * sysconf(_SC_PAGESIZE);
}

}  // namespace

void Histogram::observe(Duration span) {
  ++counts_[std::ranges::lower_bound(kBounds, span) - kBounds.begin()];
  sum_ += span;
}

Exposition& Exposition::open(std::string_view name, std::string_view type, std::string_view help) {
  family_ = name;
  unwritten_head_ = fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type);
  return *this;
}

void Exposition::add(const Histogram& histogram, const Value& labels) {
  uint64_t count = 0;
  for (size_t i = 0; i < histogram.counts_.size(); ++i) {
    count += histogram.counts_[i];
    line("_bucket", count,
         labels.with_member("le",
                            i < Histogram::kBounds.size() ? Value(seconds(Histogram::kBounds[i])) : Value("+Inf")));
  }
  line("_sum", seconds(histogram.sum_), labels);
  line("_count", count, labels);
}

void Exposition::line(std::string_view suffix, const Value& number, const Value& labels) {
  text_.append(std::exchange(unwritten_head_, {})).append(family_).append(suffix);
  char separator = '{';
  for (const auto& [name, value] : labels.members()) {
    text_.append(1, std::exchange(separator, ',')).append(name) += '=';
    append_quoted(value, text_);
  }
  text_ += separator == '{' ? " " : "} ";
  text_.append(number.is_number() ? to_json(number) : "NaN") += '\n';
}

void expose_process(Exposition& out, Time started_at) {
  const std::string memory = read_file("/proc/self/statm").value_or("");
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  out.counter("process_cpu_seconds_total", "User and system CPU time.").add(seconds(cpu_time()));
  out.gauge("process_virtual_memory_bytes", "Size of the address space.").add(bytes_in(split(memory, ' '), 0));
  out.gauge("process_resident_memory_bytes", "Resident memory.").add(bytes_in(split(memory, ' '), 1));
  out.gauge("process_open_fds", "Open file descriptors.").add(open_descriptors());
  out.gauge("process_max_fds", "Limit on open file descriptors.").add(static_cast<double>(descriptors.rlim_cur));
  out.gauge("process_start_time_seconds", "When the process started, since the Unix epoch.").add(started_at / kSecond);
}

}  // namespace reckon
