// Package rdd defines datasets: their lineage, their operators and their actions.
//
// A Dataset is a step of a lineage: a record type, a number of partitions, its
// dependencies, and a function that computes one partition. That function pushes
// batches downstream, so the narrow steps of a stage run fused. It knows nothing of
// caching or scheduling, which are the Backend's business.
//
// The files fall into four groups:
//
//   - The model: dataset, lineage, persist and partitioner; backend and task, which are all that a Backend sees.
//   - What operators share: call and runners apply a user's function, exchange makes and reads shuffles,
//     sieve keeps account of rejects, and rows, pace and stash handle batches.
//   - Transformations, by family: map, text, parse, bykey, group, join, sets, sort, union, zip and so on.
//   - Actions: action runs their jobs, for collect, take, top, fold, stats, quantiles, save and so on.
package rdd
