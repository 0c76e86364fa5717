// Package shuffle brings records together by key: hashing, equality and natural
// order, and the aggregations, groupings, joins and sorts that are built on them.
//
// Keys compare as Go's == does, except that times compare by instant, all NaNs are
// one key, and pointers, slices, maps and interfaces compare by what they hold.
//
// The hash is fixed, and no result's order depends on memory. Keys come out in the
// order in which they first appeared, groups and joins keep their input's order,
// and sorts are stable. An operator that runs out of execution memory numbers its
// rows, splits them by hash into files, solves each file on its own, and merges
// the answers by number, which gives the same rows in the same order.
//
// Two structures do the work. An index numbers keys, and serves Aggregation, Group, Join
// and Filter, which spill through operator. Records are rows serialized in pages, and
// serve Group, Join, Sort and the Writer's shuffle sorter. Both draw on an account, which
// may exceed what the pool grants by about a mebibyte and one batch, so that every operator gets on.
package shuffle
