package spark

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/gospark/gospark/memory"
	"github.com/gospark/gospark/rdd"
	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/engine"
)

// maxKeptResults bounds what an action's scans may return if a later scan depends on them.
const maxKeptResults = 64 * memory.MiB

type job struct {
	cluster *Cluster
	ctx     context.Context
	started time.Time
	report  engine.Report
	ledger

	blueprints map[*rdd.Dataset]*Record
	// results holds what the scans so far returned, with which a worker replays the action up to a later one.
	results     []scanResult
	resultBytes int64
}

// Begin implements rdd.Backend.
func (c *Cluster) Begin(ctx context.Context, action string) rdd.Job {
	return &job{
		cluster: c, ctx: ctx, started: time.Now(), report: engine.Report{Action: action},
		ledger: newLedger(), blueprints: map[*rdd.Dataset]*Record{},
	}
}

// Scan implements rdd.Job.
func (j *job) Scan(d *rdd.Dataset, partitions []int, need column.Mask, sink rdd.Sink) error {
	c := j.cluster
	s := &scanRun{
		job: j, id: c.newID(), records: d.Type, need: need, sink: sink, partitions: partitions,
		translator: translator{values: c.shipper, lineage: lineageOf(d)},
		limit:      len(partitions), done: make([]bool, len(partitions)), result: scanResult{}, stageStarted: time.Now(),
	}
	defer func() { j.results = append(j.results, s.result) }()
	if len(partitions) == 0 {
		return nil
	}
	slots := c.Known().slots
	release, err := c.takeTurn(j.ctx)
	if err != nil {
		return err
	}
	defer release()
	c.known.Store(nil)
	blueprint, err := j.blueprint(d, s.lineage)
	if err != nil {
		return err
	}
	if s.last, err = s.plan(blueprint, slots); err != nil {
		return err
	}
	tasks := partitions
	if s.last.grouping.PerTask > 1 {
		tasks = rdd.AllPartitions(s.last.grouping.tasks())
	}
	c.bridge.send(tagRun, s.id, s.id, body{}.numbers(tasks))
	s.showProgress(nil)
	defer c.progress.Store(nil)
	finished, err := s.follow()
	if !finished {
		c.bridge.send(tagCancel, s.id, 0, nil)
	}
	if settling := s.settle(); err == nil {
		return settling
	}
	return err
}

func (j *job) blueprint(d *rdd.Dataset, l lineage) (*Record, error) {
	if known := j.blueprints[d]; known != nil {
		return known, nil
	}
	var b blueprint
	for _, step := range l.datasets {
		b.Datasets = append(b.Datasets, stepShape{step.ID, step.Partitions})
		if step.Source != nil {
			if err := step.Source.Prepare(j.ctx); err != nil {
				return nil, err
			}
		}
	}
	for _, s := range l.shuffles {
		b.Shuffles = append(b.Shuffles, stepShape{s.ID, s.Partitions})
	}
	root, action, err := j.cluster.shipper.Ship(j.ctx, d)
	if err != nil {
		return nil, err
	}
	if b.Root = root.ID; action {
		if b.Earlier = j.results; j.resultBytes > maxKeptResults {
			return nil, fmt.Errorf("%s: its first pass returned over %s, too much to send back to a cluster", j.report.Action, memory.FormatSize(maxKeptResults))
		}
	}
	j.blueprints[d] = &Record{ID: j.cluster.newID(), Bytes: pack(b), Needs: []*Record{root}}
	return j.blueprints[d], nil
}

// scanRun is one Spark job. Its results come a whole partition at a time, in any order.
type scanRun struct {
	*job
	translator
	id         int
	last       *node
	records    *column.Type
	need       column.Mask
	sink       rdd.Sink
	partitions []int

	// Partitions from limit on are not wanted, since an earlier one failed or had enough.
	next, limit int
	done        []bool
	failure     error // of the partition before limit
	result      scanResult

	stages       []*stage
	stageStarted time.Time
	reports      []taskReport
}

// follow takes in replies until the outcome is known, and says whether Spark's job has finished.
func (s *scanRun) follow() (finished bool, err error) {
	var parcels [][]byte
	for s.next < s.limit || s.limit == len(s.partitions) {
		reply, err := s.cluster.nextReply(s.ctx)
		switch {
		case err != nil:
			return false, err
		case reply.tag == tagWarning:
			s.report.Notes = append(s.report.Notes, string(reply.body))
		case reply.tag == tagReport:
			if err := s.note(reply.body); err != nil {
				return false, err
			}
		case reply.a != s.id: // of a scan that was cancelled
		case reply.tag == tagOutput:
			parcels = append(parcels, reply.body)
		case reply.tag == tagEnd:
			s.deliverTask(reply.b, parcels)
			parcels = nil
		case reply.tag == tagFailure:
			return false, s.decodeFailure(reply.body)
		case reply.tag == tagPlatform:
			return false, platformError(string(reply.body))
		case reply.tag == tagFinished && len(reply.body) == 0:
			return true, s.failure
		case reply.tag == tagFinished:
			return true, s.sparkError(string(reply.body))
		}
	}
	return false, s.failure
}

// deliverTask shares out the parcels of one task between its partitions.
func (s *scanRun) deliverTask(task int, parcels [][]byte) {
	for index, to := s.last.grouping.of(task); index < to; index++ {
		own := 0
		for own < len(parcels) && parcel(parcels[own]).mapTask() == s.partitions[index] {
			own++
		}
		s.deliver(index, parcels[:own])
		parcels = parcels[own:]
	}
}

func (s *scanRun) deliver(index int, parcels [][]byte) {
	if index >= s.limit {
		return
	}
	for _, p := range parcels {
		s.resultBytes += int64(len(p))
	}
	if s.resultBytes <= maxKeptResults {
		s.result[s.partitions[index]] = parcels
	}
	if err := s.sink(s.partitions[index], s.reader(parcels, s.records, s.need)); errors.Is(err, rdd.ErrEnough) {
		s.limit, s.failure = index+1, nil
	} else if err != nil {
		s.limit, s.failure = index+1, err
	}
	for s.done[index] = true; s.next < s.limit && s.done[s.next]; {
		s.next++
	}
}

func platformError(executors string) error {
	os, arch, _ := strings.Cut(executors, "/")
	return fmt.Errorf("the executors are %s, and cannot run this binary, which is for %s: build gospark-shell with GOOS=%s GOARCH=%s, and start that on such a machine",
		executors, platform, os, arch)
}

// sparkError keeps the message of a Java exception, without its stack.
func (s *scanRun) sparkError(exception string) error {
	text, _, _ := strings.Cut(strings.TrimPrefix(exception, "org.apache.spark.SparkException: "), "\n\tat ")
	// Spark's retries may all be over before its listener has told of a worker's own failure.
	if tag, body, ok := workerFailure(text); ok && tag == tagPlatform {
		return platformError(string(body))
	} else if ok {
		return s.decodeFailure(body)
	}
	return fmt.Errorf("on Spark: %s\n  its log is %s", text, s.cluster.bridge.citeLog())
}

// workerFailure finds the message of a Worker.Failure in Spark's account of a failed job.
func workerFailure(text string) (tag byte, body []byte, ok bool) {
	_, message, _ := strings.Cut(text, "gospark.Worker$Failure: ")
	if message == "" {
		return 0, nil, false
	}
	body, err := base64.StdEncoding.DecodeString(message[1:])
	return message[0], body, err == nil
}
