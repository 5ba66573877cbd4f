// Package kb keeps the knowledge repositories and Postgres in step. It writes memories to their files, commits and
// announces them, imports people's changes, exchanges commits with a remote, and keeps the branch of proposals.
//
// # Parts
//
// The Keeper starts one repository for each clone on disk, and one folder for each project. Several folders may share a
// repository. Each has a goroutine of its own, so a slow hook or remote delays only the projects in that clone:
//
//   - A folder's writeLoop turns unwritten memories into files, a commit and events (write.go, announce.go), and scans
//     for people's changes when writing falls quiet (scan.go, identify.go, changes.go, import.go).
//   - A repository's exchangeLoop fetches, rebases and pushes (exchange.go, push.go), and then tends each folder's
//     proposals (review.go).
//
// # States
//
// A memory is unwritten from its change in Postgres until its file is committed. The steps between are ordered so that
// a crash at any point only repeats them: note the intended digest, write the file, commit, then record and announce.
//
// A file is Cairn's own if its digest is the recorded or an intended one. Otherwise a person has changed it, and it is
// imported before anything is written over it. One that cannot be imported is a problem, and holds up only its memory.
//
// A folder is in one of three states, which its failure field tells apart:
//
//   - Working: failure is nil.
//   - Delayed: git or the disk failed. The writer tries again, with growing pauses.
//   - Stopped to ask: failure is a confirmationNeeded. Nothing is imported, written or pushed until the change is undone
//     or an administrator answers.
//
// Apart from that, a repository stops pushing while it is suspended after too many failures, and stops exchanging while
// the remote's history is rewritten.
//
// # Locks
//
// Take them in this order, and never the other way round:
//
//  1. repository.packing, during upkeep.
//  2. repository.network, for a whole exchange with the remote.
//  3. repository.tree, to read or change the work tree. Its holder never fetches or pushes, though it may make the clone.
//  4. The project's counter in Postgres, which a ledger.Change holds. Its holder never runs git.
//  5. Keeper.mu, and under it repository.mu or folder.mu. These guard fields, and are never held across git or Postgres.
//
// A backup takes the first three of every repository, in the order of their directories. The status takes only the last,
// so it answers while git hangs.
package kb
