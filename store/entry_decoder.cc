#include <array>

#include "store/entry_codec.h"
#include "store/schema.h"

namespace reckon {
namespace {

constexpr uint64_t kMostWordsInEntry = uint64_t{1} << 25;

std::string_view as_text(capnp::Data::Reader data) {
  return {reinterpret_cast<const char*>(data.begin()), data.size()};
}

template <typename Enum, typename Stored>
Enum known(Stored stored, Enum last) {
  if (static_cast<uint16_t>(stored) > static_cast<uint16_t>(last)) throw Malformed("an enumerator is unknown");
  return static_cast<Enum>(stored);
}

// Readers add to times and subtract them, which must not overflow.
Time moment(int64_t time) {
  constexpr Time kFurthest = Time{1} << 61;
  if (time < -kFurthest || time > kFurthest) throw Malformed("a time is out of range");
  return time;
}

// Unpacking copies into aligned memory, which Cap'n Proto insists on.
template <typename Root, typename Take>
auto take_message(std::string_view& in, const Take& take) {
  try {
    kj::ArrayInputStream stream({reinterpret_cast<const kj::byte*>(in.data()), in.size()});
    std::array<uint64_t, 1024> scratch;
    auto taken = [&] {
      capnp::PackedMessageReader message(stream, {kMostWordsInEntry},
                                         {reinterpret_cast<capnp::word*>(scratch.data()), scratch.size()});
      return take(message.getRoot<Root>());
    }();
    in.remove_prefix(in.size() - stream.tryGetReadBuffer().size());
    return taken;
  } catch (const kj::Exception& error) {
    throw Malformed(error.getDescription().cStr());
  }
}

class Taker {
 public:
  Taker(ValueDecoder& values, Seq seq) : values_(values), seq_(seq) {}

  // See StoredRecord for what it lacks.
  RecordBody record(schema::Entry::Reader entry) {
    switch (entry.which()) {
      case schema::Entry::TURN_BEGAN:
        return TurnBegan{moment(entry.getTurnBegan())};
      case schema::Entry::STARTED:
        return Started{value(entry.getStarted())};
      case schema::Entry::CONFIGURED:
        return Configured{value(entry.getConfigured())};
      case schema::Entry::LEADERSHIP_CHANGED:
        return LeadershipChanged{entry.getLeadershipChanged()};
      case schema::Entry::SOURCE_CHANGED:
        return take(entry.getSourceChanged());
      case schema::Entry::OBJECT_SEEN:
        return take(entry.getObjectSeen());
      case schema::Entry::OBJECT_GONE:
        return take(entry.getObjectGone());
      case schema::Entry::TIMER_FIRED:
        return TimerFired{task(entry.getTimerFired())};
      case schema::Entry::ANSWERED:
        return Answered{take(entry.getAnswered().getKey()), value(entry.getAnswered().getValue())};
      case schema::Entry::WRITE_FINISHED:
        return take(entry.getWriteFinished());
      case schema::Entry::NOTED:
        return Noted{take(entry.getNoted().getKey()), value(entry.getNoted().getValue())};
      case schema::Entry::DECISION:
        return take(entry.getDecision());
      default:
        throw Malformed("the record's type is unknown");
    }
  }

  SnapshotItem item(schema::Entry::Reader entry) {
    switch (entry.which()) {
      case schema::Entry::SNAPSHOT_HEAD:
        return take(entry.getSnapshotHead());
      case schema::Entry::SOURCE_STATE:
        return take(entry.getSourceState());
      case schema::Entry::OBJECT_STATE:
        return take(entry.getObjectState());
      case schema::Entry::TASK_STATE:
        return take(entry.getTaskState());
      default:
        throw Malformed("the snapshot item's type is unknown");
    }
  }

  bool is_wanted(schema::Entry::Reader entry, WantedItem wanted) {
    if (entry.isObjectState())
      return wanted(take(entry.getObjectState().getKey()), {}, entry.getObjectState().getObject() == 0);
    if (entry.isTaskState()) return wanted(take(entry.getTaskState().getKey()), {}, false);
    return !entry.isSourceState() || wanted({}, source(entry.getSourceState().getSource()), false);
  }

 private:
  Value value(uint32_t ref) const { return values_.value(ref); }
  Source source(uint32_t ref) const { return Source(value(ref)); }

  template <typename Reader>
  TaskId task(Reader in) {
    return {value(in.getController()), take(in.getKey())};
  }

  template <typename List>
  auto take_list(List in) {
    constexpr size_t kLongestList = size_t{1} << 20;  // A list of empty structs takes no bytes.
    if (in.size() > kLongestList) throw Malformed("a list is too long");
    std::vector<decltype(take(in[0]))> items;
    items.reserve(in.size());
    for (const auto item : in) items.push_back(take(item));
    return items;
  }

  Key take(schema::Key::Reader in) { return {value(in.getType()), value(in.getNs()), value(in.getName())}; }

  Trigger take(schema::Trigger::Reader in) {
    return {known(in.getCause(), Cause::kLeadership), seq_ - in.getAge(), take(in.getKey())};
  }

  Read take(schema::Read::Reader in) {
    return {take(in.getKey()), value(in.getSelector()), value(in.getFields()), in.getUnknown(), in.getHandlesUnknown()};
  }

  Write take(schema::Write::Reader in) {
    return {known(in.getVerb(), Verb::kEvict),
            take(in.getKey()),
            source(in.getSource()),
            value(in.getBody()),
            value(in.getOwned()),
            value(in.getUid()),
            value(in.getResourceVersion()),
            value(in.getEvents())};
  }

  OpenWrite take(schema::OpenWrite::Reader in) { return {take(in.getWrite()), value(in.getBase())}; }
  HeldWrite take(schema::HeldWrite::Reader in) {
    return {take(in.getWrite()), value(in.getRival()), moment(in.getUntil())};
  }

  Refusal take(schema::Refusal::Reader in) { return {take(in.getWrite()), in.getCode(), value(in.getMessage())}; }

  SourceChanged take(schema::SourceChanged::Reader in) {
    return {source(in.getSource()), known(in.getEvent(), SourceEvent::kClosed), value(in.getReason()),
            value(in.getMessage())};
  }

  ObjectSeen take(schema::ObjectSeen::Reader in) {
    return {
        take(in.getKey()), source(in.getSource()), known(in.getOrigin(), Origin::kImport), {}, value(in.getActor())};
  }

  ObjectGone take(schema::ObjectGone::Reader in) {
    return {take(in.getKey()), source(in.getSource()),         known(in.getOrigin(), Origin::kImport),
            in.getDeleted(),   value(in.getResourceVersion()), value(in.getActor())};
  }

  WriteFinished take(schema::WriteFinished::Reader in) {
    return {{value(in.getController()), take(in.getTask())},
            seq_ - in.getDecisionAge(),
            take(in.getKey()),
            known(in.getResult(), WriteResult::kDropped),
            in.getCode(),
            value(in.getMessage()),
            in.getRetryAfter(),
            value(in.getResourceVersion()),
            value(in.getMemory())};
  }

  Decision take(schema::Decision::Reader in) {
    return {task(in),
            take(in.getTrigger()),
            take_list(in.getReads()),
            take_list(in.getWrites()),
            in.getTimer(),
            value(in.getWaitsFor()),
            value(in.getError()),
            value(in.getGauges()),
            in.getSuspended(),
            in.getBlocked(),
            in.getShadow()};
  }

  SnapshotHead take(schema::SnapshotHead::Reader in) {
    return {in.getLastSeq(),
            moment(in.getNow()),
            value(in.getSettings()),
            in.getLeader(),
            value(in.getActiveControllers()),
            in.getLastTicket(),
            in.getDecisions()};
  }

  SourceState take(schema::SourceState::Reader in) {
    return {source(in.getSource()), known(in.getPhase(), SourcePhase::kFailed), value(in.getReason()),
            value(in.getMessage()), moment(in.getIdleSince())};
  }

  ObjectState take(schema::ObjectState::Reader in) {
    return {take(in.getKey()), value(in.getObject()), value(in.getHolders()), value(in.getMemory()), in.getSeq()};
  }

  TaskState take(schema::TaskState::Reader in) {
    return {task(in),
            take_list(in.getReads()),
            take_list(in.getOpenWrites()),
            take_list(in.getRefusals()),
            take(in.getTrigger()),
            in.getTicket(),
            in.getLastDecision(),
            in.getTimer(),
            in.getRetryAt(),
            value(in.getWaitsFor()),
            value(in.getGauges()),
            in.getFailures(),
            in.getWriteStreak(),
            known(in.getLane(), Lane::kBulk),
            in.getResting(),
            take_list(in.getHeld())};
  }

  ValueDecoder& values_;
  Seq seq_;
};

Record take_record(schema::Entry::Reader entry, Seq seq, Time now, ValueDecoder& values) {
  values.add(as_text(entry.getValues()));
  return {seq, entry.isTurnBegan() ? moment(entry.getTurnBegan()) : now, Taker(values, seq).record(entry)};
}

std::string_view delta_in(schema::Entry::Reader entry) {
  return entry.isObjectSeen() ? as_text(entry.getObjectSeen().getDelta()) : "";
}

bool has_same_reads(schema::Entry::Reader entry) { return entry.isDecision() && entry.getDecision().getSameReads(); }

void complete(Record& record, std::string_view delta, bool same_reads, ValueDecoder& values, const State& before) {
  if (auto* seen = std::get_if<ObjectSeen>(&record.body))
    seen->object = values.apply_delta(before.objects().object(seen->key), delta);
  if (auto* decision = std::get_if<Decision>(&record.body); decision != nullptr && same_reads) {
    const TaskState* earlier = before.tasks().find(decision->task);
    if (earlier == nullptr) throw Malformed("a decision refers to an earlier one that is not there");
    decision->reads = earlier->reads;
  }
}

}  // namespace

Record StoredRecord::completed(const State& before) const {
  Record whole = record;
  complete(whole, delta, same_reads, *values, before);
  return whole;
}

Record decode_record(std::string_view& in, const State& before, ValueDecoder& values) {
  return take_message<schema::Entry>(in, [&](schema::Entry::Reader entry) {
    Record record = take_record(entry, before.last_seq() + 1, before.now(), values);
    complete(record, delta_in(entry), has_same_reads(entry), values, before);
    return record;
  });
}

StoredRecord decode_stored_record(std::string_view& in, Seq seq, Time now,
                                  const std::shared_ptr<ValueDecoder>& values) {
  return take_message<schema::Entry>(in, [&](schema::Entry::Reader entry) {
    return StoredRecord{take_record(entry, seq, now, *values), std::string(delta_in(entry)), has_same_reads(entry),
                        values};
  });
}

void skip_record(std::string_view& in, ValueDecoder& values) {
  take_message<schema::Entry>(in, [&](schema::Entry::Reader entry) {
    values.add(as_text(entry.getValues()));
    return true;
  });
}

std::optional<SnapshotItem> decode_snapshot_item(std::string_view& in, ValueDecoder& values, WantedItem wanted) {
  return take_message<schema::Entry>(in, [&](schema::Entry::Reader entry) {
    values.add(as_text(entry.getValues()));
    Taker taker(values, 0);
    return taker.is_wanted(entry, wanted) ? std::optional(taker.item(entry)) : std::nullopt;
  });
}

SegmentHeader decode_header(std::string_view in) {
  return take_message<schema::SegmentHeader>(in, [](schema::SegmentHeader::Reader header) {
    return SegmentHeader{moment(header.getStartTime()), header.getSnapshotBlocks(), header.getSnapshotBytes(),
                         header.getPreviousBytes(), header.getFirstKept()};
  });
}

}  // namespace reckon
