export type {
  Briefing,
  BriefingRequest,
  ContextReply,
  Cue,
  CueReply,
  CueRequest,
  FoundEntry,
  HistoryRequest,
  HistoryResult,
  Memory,
  MemoryFilter,
  MemoryPage,
  MemoryPatch,
  NewMemory,
  OpenStoreRequest,
  SessionChange,
  SessionSummary,
  StoredEntries,
  WorkingMemory,
} from "./api.js";
export { Cairn, type CairnOptions, type Turn } from "./cairn.js";
export { CairnError, CairnUnavailableError, type Logger } from "./errors.js";
export type { Memories } from "./memories.js";
export type { Session, SubAgentSession, TaskStatus } from "./session.js";
export type { Entry, EntryFilter, EntryQuery, Key, Store, Tier } from "./store.js";
