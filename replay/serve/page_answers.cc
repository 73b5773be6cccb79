#include "replay/serve/page_answers.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "replay/diagnose/scope.h"
#include "replay/report/page_data.h"

namespace reckon {
namespace {

constexpr Seq kRecordsOfAPage = 50'000;
constexpr Seq kRecordsOfAnObject = 2'000;
constexpr Seq kRecordsSearchedForCauses = 200'000;
constexpr size_t kMostAnswerBytes = size_t{64} << 20;

// Of the latest `most` records in the scopes, up to record `end`. It reads back in growing steps.
Result<Seq> start_of(History& history, const Scopes& scopes, Seq end, Seq most) {
  const Seq first = history.first_seq();
  const auto back = [&](Seq from, Seq count) { return from >= first + count ? from - count + 1 : first; };
  if (scopes == everything()) return back(end, most);
  for (Seq step = kRecordsOfAPage; end >= first && most != 0; step *= 4) {
    const Seq begin = back(end, step);
    std::vector<Seq> found;
    RECKON_TRY(history.scan({{begin, {}}, {end, {}}}, scopes, [&](const Record& record, const Moment& /*before*/) {
      if (record.as<TurnBegan>() == nullptr) found.push_back(record.seq);
      return true;
    }));
    if (found.size() >= most) return found[found.size() - most];
    most -= found.size();
    end = begin - 1;
  }
  return first;
}

Result<std::string> stretch(ServedHistory& served, PageOptions options, const Scopes& scopes, Seq most,
                            const Query& query) {
  History& history = served.history();
  const std::string_view until = parameter(query, "until");
  const Result<Moment> last = history.at({}, {});
  RECKON_TRY(last);
  const Result<When> when = until.empty() ? When() : parse_when(until, last->time());
  if (!when) return fail("until", when.error());
  const Result<Moment> end = until.empty() ? last : history.at(*when, {});
  RECKON_TRY(end);
  const Result<Seq> start = start_of(history, scopes, end->seq(), most);
  RECKON_TRY(start);

  DiagnoseOptions& question = options.question;
  const bool is_whole = *start == history.first_seq();
  question.period = {is_whole ? When() : When{*start, {}}, until.empty() ? When() : When{end->seq(), {}}};
  question.earliest = *start - (options.object ? 0 : std::min(*start, kRecordsSearchedForCauses));
  options.is_served = true;
  options.most_bytes = kMostAnswerBytes;
  options.window = Value::object({{"first", history.first_seq()},
                                  {"last", last->seq()},
                                  {"end", end->seq()},
                                  {"step", std::max(kRecordsOfAPage, end->seq() + 1 - *start)}});
  const Result<Masking> masking = served.masking_for(question.earliest, end->seq(), scopes);
  RECKON_TRY(masking);
  Result<PageData> data = page_data(history, options, *masking);
  RECKON_TRY(data);
  return std::move(data->json);
}

}  // namespace

Result<std::string> events_answer(ServedHistory& served, const DiagnoseOptions& words, const Query& query) {
  PageOptions options{words};
  ObjectQuery& objects = options.question.query;
  const std::string_view object = parameter(query, "object");
  const size_t slash = object.find('/');
  objects.ns = parameter(query, "namespace");
  objects.kinds = object.substr(0, slash);
  if (slash != std::string_view::npos) objects.name = object.substr(slash + 1);
  if (slash != std::string_view::npos && (objects.kinds.empty() || objects.name.empty()))
    return fail(fmt::format("\"{}\" names no object", object), "write KIND or KIND/NAME");
  RECKON_TRY(check_kinds(served.history(), EngineSettings(), objects));
  const Result<diagnosis::Reading> reading = diagnosis::reading_for(served.history(), options.question);
  RECKON_TRY(reading);
  return stretch(served, options, reading->scopes, kRecordsOfAPage, query);
}

Result<std::string> object_answer(ServedHistory& served, const DiagnoseOptions& words, const Query& query) {
  const std::string_view group = parameter(query, "group");
  const std::string_view kind = parameter(query, "kind");
  if (kind.empty() || parameter(query, "name").empty()) return fail("an object needs a kind and a name");
  // A scope stands for every API version.
  const Key key(type_of(group.empty() ? "v1" : fmt::format("{}/v1", group), kind, parameter(query, "cluster")),
                parameter(query, "namespace"), parameter(query, "name"));
  return stretch(served, {words, key}, {key}, kRecordsOfAnObject, query);
}

}  // namespace reckon
