// Package play sends a workload's changes to an API server and follows the contestant's answers.
package play

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"reckon/bench/fleet/workload"
)

// ErrBehind means that the machine does not hold the rate.
var ErrBehind = errors.New("the changes fell behind their schedule")

const (
	maxLag   = 2 * time.Second
	patience = 90 * time.Second // For the contestant's next step; start-up is the longest.
)

// Pace says how fast a script is sent.
type Pace struct {
	Window   int            // At most so many pools wait for the contestant; 0 for any number.
	Rate     float64        // Changes a second; 0 for as fast as the window allows.
	Progress func(sent int) // Optional; called after each change.
}

// due is how long after the start a change is sent.
func (p Pace) due(change int) time.Duration {
	if p.Rate == 0 {
		return 0
	}
	return time.Duration(float64(change) / p.Rate * float64(time.Second))
}

// Latencies are the times from a change to the write of the agent pool's spec.
type Latencies map[workload.Class][]time.Duration

type sighting struct {
	object workload.Object
	at     time.Time
}

// pending is a change whose steps are not all done.
type pending struct {
	change *workload.Change
	steps  []workload.Step
	sent   time.Time
	timing bool
}

// Player plays everyone but the contestant. Only Observe may be called from other goroutines.
type Player struct {
	submit func(workload.Op)

	mutex sync.Mutex
	inbox []sighting
	wake  chan struct{}

	pools     map[workload.Key]*trio
	byKey     map[workload.Key]*pending
	bySlot    map[int]*pending
	latencies Latencies
	lastStep  time.Time
}

// New returns a player that writes through submit.
func New(submit func(workload.Op)) *Player {
	return &Player{submit: submit, wake: make(chan struct{}, 1), pools: map[workload.Key]*trio{},
		byKey: map[workload.Key]*pending{}, bySlot: map[int]*pending{}}
}

// Observe tells the player what the API server now holds. It never blocks for long.
func (p *Player) Observe(object workload.Object) {
	if object.Kind < workload.MachinePool {
		return
	}
	p.mutex.Lock()
	p.inbox = append(p.inbox, sighting{object, time.Now()})
	p.mutex.Unlock()
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

// Send submits one op.
func (p *Player) Send(op workload.Op) {
	if op.Kind == workload.AgentPool && op.Verb == workload.PatchStatus {
		generation := int64(1)
		if seen := p.pools[op.Key]; seen != nil && seen.agent != nil {
			generation = seen.agent.Generation
		}
		op.Body = bytes.Replace(op.Body, []byte(workload.CurrentGeneration), strconv.AppendInt(nil, generation, 10), 1)
	}
	p.submit(op)
}

// Play returns once every change is sent and the contestant has dealt with it.
func (p *Player) Play(ctx context.Context, script []workload.Change, pace Pace) (Latencies, error) {
	start := time.Now()
	p.latencies, p.lastStep = Latencies{}, start
	timer := time.NewTimer(0)
	defer timer.Stop()
	for next := 0; ; {
		p.catchUp()
		pause := time.Second
		for ; next < len(script); next++ {
			early := max(script[next].At, pace.due(next)) - time.Since(start)
			if pace.Rate > 0 && -early > maxLag {
				return nil, ErrBehind
			}
			if early > 0 {
				pause = early
			}
			if early > 0 || p.mustWait(&script[next], pace.Window) {
				break
			}
			p.begin(&script[next])
			if pace.Progress != nil {
				pace.Progress(next + 1)
			}
		}
		if pace.Rate > 0 && time.Since(start)-pace.due(len(script)) > maxLag {
			return nil, ErrBehind
		}
		if next == len(script) && len(p.bySlot) == 0 {
			return p.latencies, nil
		}
		if time.Since(p.lastStep) > patience {
			return nil, p.stuck()
		}
		timer.Reset(pause)
		select {
		case <-p.wake:
		case <-timer.C:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// mustWait keeps a slow contestant from saving work by folding two changes of a pool into one write.
func (p *Player) mustWait(change *workload.Change, window int) bool {
	earlier := p.bySlot[change.Slot]
	if len(change.Steps) == 0 {
		return earlier != nil && earlier.change.Class == workload.Deletion
	}
	return earlier != nil || window > 0 && len(p.bySlot) >= window
}

func (p *Player) begin(change *workload.Change) {
	p.lastStep = time.Now()
	for _, op := range change.Ops {
		p.Send(op)
	}
	if len(change.Steps) > 0 {
		open := &pending{change: change, steps: change.Steps, sent: p.lastStep, timing: change.Timed}
		p.bySlot[change.Slot], p.byKey[open.steps[0].Want.Key] = open, open
		p.advance(open, p.lastStep)
	}
}

func (p *Player) catchUp() {
	p.mutex.Lock()
	inbox := p.inbox
	p.inbox = nil
	p.mutex.Unlock()
	for _, seen := range inbox {
		key := seen.object.Key
		if p.pools[key] == nil {
			p.pools[key] = &trio{}
		}
		if p.pools[key].set(seen.object); *p.pools[key] == (trio{}) {
			delete(p.pools, key)
		}
		if open := p.byKey[key]; open != nil {
			p.advance(open, seen.at)
		}
	}
}

func (p *Player) advance(open *pending, now time.Time) {
	step := &open.steps[0]
	seen := p.trio(step.Want.Key)
	if open.timing && seen.agent != nil && bytes.Equal(seen.agent.Spec, step.Want.Spec) {
		open.timing = false
		p.latencies[open.change.Class] = append(p.latencies[open.change.Class], now.Sub(open.sent))
	}
	if seen.differs(&step.Want) != nil {
		return
	}
	p.lastStep = time.Now()
	for _, op := range step.Then {
		p.Send(op)
	}
	delete(p.byKey, step.Want.Key)
	if open.steps = open.steps[1:]; len(open.steps) == 0 {
		delete(p.bySlot, open.change.Slot)
	} else {
		p.byKey[open.steps[0].Want.Key] = open
	}
}

func (p *Player) trio(key workload.Key) trio {
	if seen := p.pools[key]; seen != nil {
		return *seen
	}
	return trio{}
}

func (p *Player) stuck() error {
	for key, open := range p.byKey {
		return fmt.Errorf("no progress for %v with %d pools waiting, such as %s: %w",
			patience, len(p.byKey), key, p.trio(key).differs(&open.steps[0].Want))
	}
	return fmt.Errorf("no progress for %v", patience)
}
