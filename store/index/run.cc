#include "store/index/run.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "store/block_decoder.h"

namespace reckon {
namespace {

constexpr size_t kPageBytes = size_t{16} << 10;
constexpr size_t kTagBytes = 16;

// An index of another layout then fails to open, and is made anew.
constexpr std::string_view kLayout = "index 1";

std::string context_of(const BlockKey& key, std::string_view tag = "") {
  return std::string(kLayout).append(key.bytes()).append(tag);
}

// No entry starts with either.
constexpr char kAtOtherPlace = 0;
constexpr char kInLog = 1;

// Reads the records of one stream of the log, in rising order.
class StreamReader {
 public:
  StreamReader(const LogStorage& storage, std::string_view pointer) : storage_(storage), pointer_(pointer) {
    pointer.remove_prefix(1);
    segment_ = take_varint(pointer);
    next_ = take_varint(pointer);
  }

  bool is_of(std::string_view pointer) const { return pointer == pointer_; }

  StoredRecord read(Seq seq, Time time) {
    require(seq >= next_, "a record is not in its stream");
    for (;; ++next_) {
      if (entries_.empty())
        entries_ =
            decoder_.load(unseal(storage_.seal, block_at(*storage_.blocks, {segment_, BlockPart::kRecords, next_})));
      if (next_ == seq) return decode_stored_record(entries_, next_++, time, decoder_.values());
      skip_record(entries_, *decoder_.values());
    }
  }

 private:
  const LogStorage& storage_;
  std::string pointer_;
  Seq segment_ = 0;
  Seq next_ = 0;
  BlockDecoder decoder_;
  std::string_view entries_;
};

// A summary follows the runs of its segment.
BlockKey summary_key(Seq end, uint64_t page = UINT64_MAX) { return {end, BlockPart::kRecords, page}; }

BlockKey page_key(const RunHeader& run, size_t number) {
  return run.runs.empty() ? BlockKey{run.first_seq, BlockPart::kSnapshot, number} : summary_key(run.last_seq, number);
}

uint64_t bit_of(size_t run) { return uint64_t{1} << (run % 64); }

std::string unseal_index(const Seal& seal, const Block& block, std::string_view tag = "") {
  std::optional<std::string> plain = seal.open(block.bytes, context_of(block.key, tag));
  if (!plain) throw Malformed("a block fails the integrity check");
  return std::move(*plain);
}

void put_places(const std::vector<Place>& places, std::string& out) {
  put_varint(places.size(), out);
  Place before = 0;
  for (const Place place : places) put_varint(place - std::exchange(before, place), out);
}

std::vector<Place> take_places(std::string_view& in) {
  std::vector<Place> places;
  Place place = 0;
  for (uint64_t count = take_varint(in); count > 0; --count) places.push_back(place += take_varint(in));
  return places;
}

std::string encode(const RunHeader& run) {
  std::string out;
  for (const Seq seq : {run.last_seq, run.stream_first, run.last_block}) put_varint(seq, out);
  for (const Time time : {run.last_time, run.latest_time, run.stream_time}) put_varint(to_zigzag(time), out);
  put_sized(run.tag, out);
  put_places(run.nameless, out);
  put_places(run.pages, out);
  put_places(run.runs, out);
  for (const std::string& type : run.types) put_sized(type, out);
  return out;
}

RunHeader decode_run_header(Seq first_seq, std::string_view in) {
  RunHeader run;
  run.first_seq = first_seq;
  for (Seq* seq : {&run.last_seq, &run.stream_first, &run.last_block}) *seq = take_varint(in);
  for (Time* time : {&run.last_time, &run.latest_time, &run.stream_time}) *time = from_zigzag(take_varint(in));
  run.tag = take_sized(in);
  run.nameless = take_places(in);
  run.pages = take_places(in);
  run.runs = take_places(in);
  while (!in.empty()) run.types.emplace_back(take_sized(in));
  return run;
}

void visit_group(Place place, std::string_view in, const RunHeader& run, FunctionRef<void(const Row&)> visit) {
  uint64_t number = 0;
  Time time = run.last_time;
  while (!in.empty()) {
    number += take_varint(in);
    if (number != 0) time += from_zigzag(take_varint(in));
    visit({place, number == 0 ? 0 : run.first_seq + number - 1, time, take_sized(in)});
  }
}

}  // namespace

std::string tag_of(const Block& block) {
  return block.bytes.substr(block.bytes.size() - std::min(kTagBytes, block.bytes.size()));
}

void RunRows::reserve(size_t bytes) { bytes_.reserve(bytes); }

void RunRows::add(const Row& row) {
  rows_.push_back({row.place, row.time, static_cast<uint32_t>(row.seq == 0 ? 0 : row.seq - header.first_seq + 1),
                   static_cast<uint32_t>(row.bytes.size()), bytes_.size()});
  bytes_ += row.bytes;
}

void RunRows::sort() {
  std::ranges::sort(rows_, [](const Kept& a, const Kept& b) {
    return std::tie(a.place, a.number, a.offset) < std::tie(b.place, b.number, b.offset);
  });
  for (const Kept& kept : rows_) {
    if (only(kept.place).is_nameless() && (header.nameless.empty() || header.nameless.back() != kept.place))
      header.nameless.push_back(kept.place);
  }
}

Row RunRows::row(const Kept& kept) const {
  return {kept.place, kept.number == 0 ? 0 : header.first_seq + kept.number - 1, kept.time,
          std::string_view(bytes_).substr(kept.offset, kept.size)};
}

void RunRows::for_each(const Places& places, FunctionRef<void(const Row&)> visit) const {
  for (auto kept = std::ranges::lower_bound(rows_, places.first(), {}, &Kept::place);
       kept != rows_.end() && kept->place <= places.last(); ++kept) {
    if (places.holds(kept->place)) visit(row(*kept));
  }
}

void RunRows::for_all(FunctionRef<void(const Row&)> visit) const {
  for (const Kept& kept : rows_) visit(row(kept));
}

Result<void> RunRows::write(Blocks& index, const Seal& seal) {
  sort();
  Compressor compressor;
  std::string page;
  std::string group;
  std::string compressed;
  Place before = 0;
  for (auto kept = rows_.begin(); kept != rows_.end();) {
    const Place place = kept->place;
    if (page.empty()) header.pages.push_back(before = place);
    group.clear();
    uint32_t number = 0;
    for (Time time = header.last_time; kept != rows_.end() && kept->place == place; ++kept) {
      put_varint(kept->number - std::exchange(number, kept->number), group);
      if (number != 0) put_varint(to_zigzag(kept->time - std::exchange(time, kept->time)), group);
      put_sized(row(*kept).bytes, group);
    }
    put_varint(place - std::exchange(before, place), page);
    put_sized(group, page);
    if (page.size() < kPageBytes && kept != rows_.end()) continue;
    compressed.clear();
    compressor.restart();
    compressor.append(page, compressed);
    page.clear();
    const BlockKey key = page_key(header, header.pages.size() - 1);
    RECKON_TRY(index.put(key, seal.close(compressed, context_of(key, header.tag))));
  }
  // The header comes last, so a run that a crash cut short does not exist.
  const BlockKey key =
      header.runs.empty() ? BlockKey{header.first_seq, BlockPart::kHeader} : summary_key(header.last_seq);
  return index.put(key, seal.close(encode(header), context_of(key)));
}

std::optional<RunHeader> RunReader::header_at(const BlockKey& key, Seq first_seq) const {
  const std::optional<Block> block = storage_.index ? block_from(*storage_.index, key) : std::nullopt;
  if (!block || block->key != key) return std::nullopt;
  return decode_run_header(first_seq, unseal_index(storage_.seal, *block));
}

void RunReader::check_against_log(Seq segment, const RunHeader& run) const {
  const BlockKey key{segment, BlockPart::kRecords, run.last_block};
  const std::optional<Block> block = block_from(*storage_.blocks, key);
  require(block && block->key == key && tag_of(*block) == run.tag, "it is the index of another log");
}

std::vector<RunHeader> RunReader::headers(Seq segment, Seq end) const {
  std::vector<RunHeader> runs;
  for (Seq first = segment; first <= end; first = runs.back().last_seq + 1) {
    std::optional<RunHeader> run = header_at({first, BlockPart::kHeader}, first);
    if (!run) break;
    require(run->last_seq >= first && run->last_seq <= end, "it is the index of another log");
    runs.push_back(std::move(*run));
  }
  if (!runs.empty()) check_against_log(segment, runs.back());
  return runs;
}

std::optional<RunHeader> RunReader::summary(Seq segment, Seq end) const {
  std::optional<RunHeader> found = header_at(summary_key(end), segment);
  if (!found) return found;
  require(!found->runs.empty() && found->runs.front() == segment, "it is the index of another log");
  check_against_log(segment, *found);
  return found;
}

RunHeader RunReader::header_of(const RunHeader& summary, size_t number) const {
  const Seq first = summary.runs[number];
  const Seq last = number + 1 < summary.runs.size() ? summary.runs[number + 1] - 1 : summary.last_seq;
  std::optional<RunHeader> run = header_at({first, BlockPart::kHeader}, first);
  if (!run || run->last_seq != last) throw Malformed("a run is missing");
  return std::move(*run);
}

std::vector<size_t> RunReader::runs_with(const RunHeader& summary, std::span<const Places> places) {
  uint64_t bits = 0;
  for (const Places& place : places) for_each(summary, place, [&](Row row) { bits |= take_varint(row.bytes); });
  std::vector<size_t> numbers;
  for (size_t number = 0; number < summary.runs.size(); ++number) {
    if (number == 0 || (bits & bit_of(number)) != 0) numbers.push_back(number);
  }
  return numbers;
}

RunRows RunReader::summarize(const std::vector<RunHeader>& runs) {
  RunRows summary;
  std::unordered_map<Place, uint64_t> bits;
  for (const RunHeader& run : runs) {
    const size_t number = summary.header.runs.size();
    if (number > 0)
      for_all(run, [&](const Row& row) {
        if (!kSharedPlaces.holds(row.place)) bits[row.place] |= bit_of(number);
      });
    summary.header.runs.push_back(run.first_seq);
  }
  for (const auto& [place, of_place] : bits) {
    std::string bytes;
    put_varint(of_place, bytes);
    summary.add({place, 0, 0, bytes});
  }
  summary.header.first_seq = runs.front().first_seq;
  summary.header.last_seq = runs.back().last_seq;
  summary.header.last_block = runs.back().last_block;
  summary.header.tag = runs.back().tag;
  return summary;
}

std::string pointer_to(Place place) {
  std::string bytes(1, kAtOtherPlace);
  put_varint(place, bytes);
  return bytes;
}

std::string pointer_to_log(Seq segment, Seq stream_first) {
  std::string bytes(1, kInLog);
  put_varint(segment, bytes);
  put_varint(stream_first, bytes);
  return bytes;
}

void RunReader::decode(const RunHeader& run, RecordRows rows, FunctionRef<void(StoredRecord&&)> visit) {
  std::set<Place> others;
  for (const auto& [seq, row] : rows) {
    if (std::string_view in = row.second; take_byte(in) == kAtOtherPlace) others.insert(take_varint(in));
  }
  for (const Place place : others) {
    for_each(run, only(place), [&](const Row& row) {
      const auto found = rows.find(row.seq);
      if (found != rows.end() && !row.bytes.starts_with(kAtOtherPlace)) found->second.second = row.bytes;
    });
  }
  std::map<uint64_t, ValueDecoder> tables;
  ValueDecoder::SharedTable shared = [&](uint64_t number) -> ValueDecoder& {
    const auto [table, is_new] = tables.try_emplace(number, std::ref(shared));
    std::string bytes;
    if (is_new) for_each(run, only(kFirstSharedPlace + number), [&](const Row& row) { bytes = row.bytes; });
    table->second.add(bytes);
    return table->second;
  };
  std::optional<StreamReader> stream;
  for (const auto& [seq, row] : rows) {
    std::string_view in = row.second;
    if (in.starts_with(kInLog)) {
      if (!stream || !stream->is_of(in)) stream.emplace(storage_, in);
      visit(stream->read(seq, row.first));
    } else {
      visit(decode_stored_record(in, seq, row.first, std::make_shared<ValueDecoder>(std::ref(shared))));
    }
  }
}

void RunReader::for_all(const RunHeader& run, FunctionRef<void(const Row&)> visit) {
  for (const Places& places : {only(kProcessPlace), only(kTurnPlace), kSharedPlaces, places_of_name(""), places_in({})})
    for_each(run, places, visit);
}

std::string_view RunReader::page(const RunHeader& run, size_t number) {
  const Block block = block_at(*storage_.index, page_key(run, number));
  decompressor_.restart();
  decompressor_.expand(unseal_index(storage_.seal, block, run.tag), page_);
  return page_;
}

void RunReader::for_each(const RunHeader& run, const Places& places, FunctionRef<void(const Row&)> visit) {
  if (places.is_nameless() && places.mask != UINT64_MAX) {
    for (const Place place : run.nameless) {
      if (places.holds(place)) for_each(run, only(place), visit);
    }
    return;
  }
  if (places.is_nameless() && !std::ranges::binary_search(run.nameless, places.bits)) return;
  size_t number = std::max<ptrdiff_t>(std::ranges::upper_bound(run.pages, places.first()) - run.pages.begin(), 1) - 1;
  for (; number < run.pages.size() && run.pages[number] <= places.last(); ++number) {
    Place place = run.pages[number];
    for (std::string_view in = page(run, number); !in.empty() && place <= places.last();) {
      place += take_varint(in);
      const std::string_view group = take_sized(in);
      if (places.holds(place)) visit_group(place, group, run, visit);
    }
  }
}

}  // namespace reckon
