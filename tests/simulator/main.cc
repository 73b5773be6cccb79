#include <fmt/core.h>
#include <unistd.h>

#include <charconv>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <random>

#include "reckon/text.h"
#include "tests/simulator/api_model.h"
#include "tests/simulator/schemas.h"
#include "tests/simulator/simulation.h"

namespace reckon::sim {
namespace {

constexpr std::string_view kUsage = R"(Usage: ./dev simulate [OPTION...]

Runs the operator under faults, on a simulated clock, API server and disk. Without options: random seeds for a minute.

  --seed N            Run this seed, or start at it
  --count N           Run this many seeds
  --minutes M         Run seeds for this long
  --seeds-in FILE     Run the seed at the start of each line
  --keep-going        Go on after a violation
  --twice             Run each seed twice, and require the same run
  --trace             Print every change, write and fault, and keep the logs
  --logs FOLDER       Where to leave a failing seed's logs (default: simulator-logs beside this program)
  --crds PATH         Also make edits from the CRDs in this file or folder, such as upstream's
  --conformance FILE  Instead, check the simulated API server against this table
)";

struct Options {
  std::optional<uint64_t> seed;
  std::optional<uint64_t> count;
  std::optional<uint64_t> minutes;
  std::vector<uint64_t> listed;
  bool keep_going = false;
  bool twice = false;
  bool trace = false;
  std::string logs = std::filesystem::read_symlink("/proc/self/exe").parent_path() / "simulator-logs";
  std::string conformance;
  Value schemas = read_schemas(RECKON_SOURCE_DIR "/tests/simulator/fields.yaml",
                               read_schemas(RECKON_SOURCE_DIR "/deploy/examples/crds"));
};

uint64_t number_from(std::string_view text) {
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end())
    throw std::invalid_argument(fmt::format("\"{}\" is not a whole number", text));
  return number;
}

std::string contents_of(const std::string& path) {
  std::ifstream file(path);
  std::string text;
  if (!std::getline(file, text, '\0')) throw std::invalid_argument("cannot read " + path);
  return text;
}

std::vector<uint64_t> seeds_in(const std::string& text) {
  std::vector<uint64_t> seeds;
  for (const std::string_view line : split(text, '\n')) {
    if (!line.empty() && line[0] != '#') seeds.push_back(number_from(line.substr(0, line.find(' '))));
  }
  if (seeds.empty()) throw std::invalid_argument("the file lists no seed");
  return seeds;
}

Options parse(const std::vector<std::string>& words) {
  Options options;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& flag = words[i];
    const auto value = [&] {
      return ++i < words.size() ? words[i] : throw std::invalid_argument(flag + " needs a value");
    };
    const std::map<std::string_view, std::function<void()>> setters = {
        {"--seed", [&] { options.seed = number_from(value()); }},
        {"--count", [&] { options.count = number_from(value()); }},
        {"--minutes", [&] { options.minutes = number_from(value()); }},
        {"--seeds-in", [&] { options.listed = seeds_in(contents_of(value())); }},
        {"--keep-going", [&] { options.keep_going = true; }},
        {"--twice", [&] { options.twice = true; }},
        {"--trace", [&] { options.trace = true; }},
        {"--logs", [&] { options.logs = value(); }},
        {"--crds", [&] { options.schemas = read_schemas(value(), options.schemas); }},
        {"--conformance", [&] { options.conformance = contents_of(value()); }},
    };
    if (!setters.contains(flag)) throw std::invalid_argument(fmt::format("unknown option {}; try --help", flag));
    setters.at(flag)();
  }
  if (!options.listed.empty()) options.count = options.listed.size();
  if (!options.count && !options.minutes) (options.seed ? options.count : options.minutes) = 1;
  if (!options.seed) options.seed = std::random_device()();
  return options;
}

// An assertion or a crash must name its seed too.
std::string last_words;
void say_last_words(int signal) {
  std::ignore = write(STDERR_FILENO, last_words.data(), last_words.size());
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void add(Tally& total, const Tally& more) {
  total.simulated += more.simulated;
  total.edits += more.edits;
  total.schema_edits += more.schema_edits;
  total.writes += more.writes;
  total.decisions += more.decisions;
  total.expectations += more.expectations;
  total.canaries_masked += more.canaries_masked;
  for (size_t i = 0; i < total.faults.size(); ++i) total.faults[i] += more.faults[i];
}

void print_summary(uint64_t seeds, uint64_t failed, const Tally& total) {
  fmt::print("{} seeds, {} with a violation, {:.1f} simulated hours\n", seeds, failed, total.simulated / 1.0 / kHour);
  fmt::print("{} edits ({} from schemas), {} decisions, {} writes, {} expectations, {} records with a masked canary\n",
             total.edits, total.schema_edits, total.decisions, total.writes, total.expectations, total.canaries_masked);
  fmt::print("{} faults:\n", std::reduce(total.faults.begin(), total.faults.end()));
  for (size_t i = 0; i < total.faults.size(); ++i) fmt::print("{:10} {}\n", total.faults[i], kFaultNames[i]);
}

bool run_seed(uint64_t seed, const Options& options, Tally& total) {
  last_words = fmt::format("seed {} violates: the process does not crash\n", seed);
  const std::string folder = fmt::format("{}/seed-{}", options.logs, seed);
  std::filesystem::remove_all(folder);
  Outcome outcome = simulate(seed, {options.schemas, options.trace, folder});
  add(total, outcome.tally);
  if (options.twice && outcome.violations.empty()) {
    const Outcome again = simulate(seed, {options.schemas});
    if (again.fingerprint != outcome.fingerprint || again.tally != outcome.tally)
      outcome.violations.push_back({"a seed gives one run", "the second run differs"});
  }
  for (const auto& [promise, detail] : outcome.violations)
    fmt::print("seed {} violates: {}\n  {}: {}\n", seed, promise, outcome.controller, detail);
  if (std::filesystem::exists(folder)) {
    fmt::print("  ./dev simulate --seed {0} --trace\n  reckon explain {1}/a KIND/NAME --key-file {1}/key\n", seed,
               folder);
  }
  std::fflush(stdout);
  return outcome.violations.empty();
}

int run_seeds(const Options& options) {
  for (const int signal : {SIGABRT, SIGSEGV}) std::signal(signal, say_last_words);
  const auto began = std::chrono::steady_clock::now();
  Tally total;
  uint64_t seeds = 0;
  uint64_t failed = 0;
  while (seeds < options.count.value_or(UINT64_MAX) && (failed == 0 || options.keep_going)) {
    if (options.minutes && std::chrono::steady_clock::now() - began >= std::chrono::minutes(*options.minutes)) break;
    if (!run_seed(options.listed.empty() ? *options.seed + seeds : options.listed[seeds], options, total)) ++failed;
    ++seeds;
  }
  if (options.listed.empty()) fmt::print("From seed {}: ", *options.seed);
  print_summary(seeds, failed, total);
  const bool vacuous = seeds >= 20 && (total.writes == 0 || (total.schema_edits == 0 && options.listed.empty()) ||
                                       total.expectations == 0 || total.canaries_masked == 0);
  if (vacuous) fmt::print("A check had nothing to look at.\n");
  return failed > 0 || vacuous ? 1 : 0;
}

int run(const std::vector<std::string>& words) {
  if (words.size() == 1 && (words[0] == "--help" || words[0] == "-h")) {
    fmt::print("{}", kUsage);
    return 0;
  }
  const Options options = parse(words);
  if (options.conformance.empty()) return run_seeds(options);
  const std::vector<std::string> problems = conformance_problems(options.conformance);
  for (const std::string& problem : problems) fmt::print("{}\n", problem);
  return problems.empty() ? 0 : 1;
}

}  // namespace
}  // namespace reckon::sim

int main(int count, char** arguments) {
  try {
    return reckon::sim::run({arguments + 1, arguments + count});
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}error: {}\n", reckon::sim::last_words, error.what());
    return 2;
  }
}
