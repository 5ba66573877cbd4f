// Generated from the OpenAPI document by `make generate`: do not edit.

export type paths = Record<string, never>;
export type webhooks = Record<string, never>;
export interface components {
    schemas: {
        Briefing: {
            memories: components["schemas"]["Memory"][];
            notices?: components["schemas"]["RecallNotice"][];
            /** Format: int64 */
            omitted: number;
            retrieval_id: string;
            text: string;
        };
        BriefingRequest: {
            agent_type?: string;
            agent_type_detected?: boolean;
            category?: string;
            /** Format: int64 */
            limit?: number;
            loaded_files?: string[];
            /** Format: int64 */
            max_tokens?: number;
            session_id?: string;
            unasked?: boolean;
            user_id?: string;
        };
        ContextReply: {
            /** @description Those in text, of: working_memory, episodes, cues, patterns, goal_reminder */
            layers: string[];
            /** @description For voting on the cues */
            retrieval_id?: string;
            /** @description The ids of the memories in text, to publish with the turn */
            served: string[];
            text: string;
            /**
             * Format: int64
             * @description The estimated length of text
             */
            tokens: number;
        };
        ContextRequest: {
            agent_type?: string;
            /**
             * Format: int64
             * @description 2000 by default. Working memory is given whole even if it alone is over
             */
            max_tokens?: number;
            /** @description The turn's prompt */
            query?: string;
            session_id: string;
            /** @description The person that a service acts for */
            user_id?: string;
        };
        Cue: {
            affected_files: string[];
            agent_type?: string;
            always?: boolean;
            /** Format: int64 */
            application_count: number;
            applies_when?: string[];
            basis: string;
            category: string;
            code_example?: string;
            /** Format: double */
            confidence: number;
            conflicts_with: string[];
            content: string;
            contributed_by?: string;
            /** Format: date-time */
            created_at: string;
            evidence: components["schemas"]["Evidence"][];
            explain?: {
                [key: string]: number;
            };
            facets: {
                [key: string]: string;
            };
            guard?: boolean;
            human_verified: boolean;
            id: string;
            /** Format: date-time */
            last_validated?: string;
            memory_type?: string;
            metadata?: unknown;
            path: string;
            project: string;
            /** Format: double */
            quality: number;
            /** Format: int64 */
            revision: number;
            scope: string;
            /** Format: double */
            score: number;
            source: string;
            status: string;
            status_reason?: string;
            /** Format: double */
            success_rate: number;
            superseded_by?: string;
            tags: string[];
            tentative?: boolean;
            /** Format: int64 */
            times_used: number;
            title: string;
            triggers: components["schemas"]["Triggers"];
            type: string;
            /** Format: date-time */
            updated_at: string;
            /** Format: int64 */
            validation_count: number;
        };
        CueReply: {
            cues: components["schemas"]["Cue"][];
            explanation?: components["schemas"]["Explanation"];
            guarded?: boolean;
            notices?: components["schemas"]["RecallNotice"][];
            retrieval_id: string;
            text: string;
        };
        CueRequest: {
            agent_type?: string;
            agent_type_detected?: boolean;
            before_command?: boolean;
            category?: string;
            command?: string;
            edited?: boolean;
            error?: string;
            explain?: boolean;
            files?: string[];
            /** Format: int64 */
            limit?: number;
            loaded_files?: string[];
            /** Format: int64 */
            max_tokens?: number;
            query?: string;
            session_id?: string;
            tags?: string[];
            type?: string;
            unasked?: boolean;
            user_id?: string;
        };
        DeletedEntries: {
            /** Format: int64 */
            deleted: number;
        };
        EntryFilter: {
            /** @description Any of these keys */
            keys?: unknown[];
            /** @description All of these tags */
            tags?: string[];
            /** @description Every tier if absent */
            tier?: string;
        };
        EntryInput: {
            /** @description Any JSON value */
            content: unknown;
            /** @description A string or a JSON object; member order does not matter */
            key: unknown;
            /**
             * Format: double
             * @description 1 by default
             */
            score?: number;
            source?: string;
            tags?: string[];
            /** @description working (the default), episodic or semantic */
            tier?: string;
            /**
             * Format: int64
             * @description Seconds from this write; 0 is for ever
             */
            ttl?: number;
        };
        EntryQuery: {
            /** @description Any of these keys */
            keys?: unknown[];
            /**
             * Format: int64
             * @description 10 by default
             */
            limit?: number;
            /**
             * Format: double
             * @description The least score of an entry; not its similarity
             */
            min_score?: number;
            /** @description Ranks by similarity to this text instead of by score */
            query?: string;
            /** @description All of these tags */
            tags?: string[];
            /** @description Every tier if absent */
            tier?: string;
        };
        Episode: {
            /** Format: date-time */
            ended_at: string;
            summary: string;
        };
        Evidence: {
            branch?: string;
            commit?: string;
            event_id: string;
            quote: string;
            run_id: string;
            session_id: string;
            source: string;
            user_id?: string;
        };
        Explanation: {
            detail?: string;
            nearest: components["schemas"]["NearMiss"][];
            silence?: string;
        };
        FoundEntries: {
            entries: components["schemas"]["FoundEntry"][];
            /**
             * Format: int64
             * @description How many are returned
             */
            total: number;
            /** @description More were selected than one reply can hold */
            truncated?: boolean;
        };
        FoundEntry: {
            /** @description Any JSON value */
            content: unknown;
            /** Format: date-time */
            created_at: string;
            /** @description A string or a JSON object */
            key: unknown;
            /** Format: double */
            score: number;
            /**
             * Format: double
             * @description To the query, if there was one: about 0 for unrelated, up to 1
             */
            similarity?: number;
            source: string;
            tags: string[];
            tier: string;
            /**
             * Format: int64
             * @description Seconds since the last write; 0 is for ever
             */
            ttl: number;
            /** Format: date-time */
            updated_at: string;
        };
        HistoryReply: {
            results: components["schemas"]["HistoryResult"][];
        };
        HistoryRequest: {
            /** Format: date-time */
            as_of?: string;
            /** Format: int64 */
            limit?: number;
            query: string;
            user_id?: string;
        };
        HistoryResult: {
            event_id: string;
            /** Format: double */
            score: number;
            session_id: string;
            text: string;
            /** Format: date-time */
            time: string;
        };
        Memory: {
            affected_files: string[];
            agent_type?: string;
            always?: boolean;
            /** Format: int64 */
            application_count: number;
            applies_when?: string[];
            basis: string;
            category: string;
            code_example?: string;
            /** Format: double */
            confidence: number;
            conflicts_with: string[];
            content: string;
            contributed_by?: string;
            /** Format: date-time */
            created_at: string;
            evidence: components["schemas"]["Evidence"][];
            facets: {
                [key: string]: string;
            };
            guard?: boolean;
            human_verified: boolean;
            id: string;
            /** Format: date-time */
            last_validated?: string;
            memory_type?: string;
            metadata?: unknown;
            path: string;
            project: string;
            /** Format: double */
            quality: number;
            /** Format: int64 */
            revision: number;
            scope: string;
            source: string;
            status: string;
            status_reason?: string;
            /** Format: double */
            success_rate: number;
            superseded_by?: string;
            tags: string[];
            tentative?: boolean;
            /** Format: int64 */
            times_used: number;
            title: string;
            triggers: components["schemas"]["Triggers"];
            type: string;
            /** Format: date-time */
            updated_at: string;
            /** Format: int64 */
            validation_count: number;
        };
        MemoryFilter: {
            agent_type?: string;
            category?: string;
            /** @description Also give the total */
            count?: boolean;
            cursor?: string;
            /**
             * Format: int64
             * @description 50 by default
             */
            limit?: number;
            /** Format: double */
            min_quality?: number;
            /** @description Such as 12h, 30d or 2w */
            newer_than?: string;
            /** @description Such as 12h, 30d or 2w */
            older_than?: string;
            q?: string;
            source?: string;
            status?: string;
            tag?: string;
            tentative?: boolean;
            type?: string;
            unverified?: boolean;
        };
        MemoryPage: {
            memories: components["schemas"]["Memory"][];
            next_cursor: string;
            /** Format: int64 */
            total?: number;
        };
        MemoryPatch: {
            affected_files?: string[];
            agent_type?: string;
            always?: boolean;
            applies_when?: string[];
            category?: string;
            code_example?: string;
            /** Format: double */
            confidence?: number;
            content?: string;
            facets?: {
                [key: string]: string;
            };
            guard?: boolean;
            memory_type?: string;
            metadata?: unknown;
            /** Format: int64 */
            revision?: number;
            scope?: string;
            tags?: string[];
            title?: string;
            triggers?: components["schemas"]["Triggers"];
            type?: string;
        };
        NearMiss: {
            /** Format: double */
            bar: number;
            detail: string;
            memory_id: string;
            /** Format: double */
            score: number;
            silence: string;
            title: string;
        };
        NewMemory: {
            affected_files?: string[];
            agent_type?: string;
            always?: boolean;
            applies_when?: string[];
            category: string;
            code_example?: string;
            content: string;
            facets?: {
                [key: string]: string;
            };
            memory_type?: string;
            metadata?: unknown;
            scope?: string;
            tags?: string[];
            title: string;
            triggers?: components["schemas"]["Triggers"];
            type: string;
        };
        OpenedStore: {
            memory_id: string;
            namespace: string;
        };
        OpenStoreRequest: {
            /** @description Any JSON object, for the backend */
            metadata?: unknown;
            /** @description "default" if absent */
            namespace?: string;
            /** @description Stores with the same namespace and scope share an episodic tier */
            scope?: {
                [key: string]: string;
            };
        };
        RecallNotice: {
            memory_id: string;
            replacement?: components["schemas"]["Memory"];
            status: string;
            title: string;
        };
        SessionChange: {
            /** @description False for a repeat */
            changed: boolean;
            /** @description The files, symbols and packages that the facts name */
            entities: string[];
            /** @description One for each time that the session ended, oldest first */
            episodes: components["schemas"]["Episode"][];
            /** @description The facts, or the ids of the completed tasks, that left to make room */
            evicted?: string[];
            facts: string[];
            goal: string;
            /** @description What happened, in words for the agent */
            message: string;
            session_id: string;
            /** @description The task that was created or updated */
            task_id?: string;
            /** @description The block to show an agent; empty when there is nothing to show */
            text: string;
            todos: components["schemas"]["Task"][];
        };
        SessionList: {
            sessions: components["schemas"]["SessionSummary"][];
            /** Format: int64 */
            total: number;
        };
        SessionSummary: {
            /** Format: int64 */
            completed: number;
            /** @description Whether it has ended and not been used since */
            ended: boolean;
            /** Format: int64 */
            facts: number;
            goal: string;
            session_id: string;
            /** Format: int64 */
            todos: number;
            /** Format: date-time */
            updated_at: string;
        };
        StoredEntries: {
            /** @description One for each bad entry, starting with its place in the batch */
            errors: string[];
            /**
             * Format: int64
             * @description How many were stored without a secret that they held
             */
            redacted?: number;
            /** @description The keys that were stored */
            stored: unknown[];
        };
        StoreSnapshot: {
            /** Format: int64 */
            entries: number;
            name: string;
        };
        Task: {
            description?: string;
            status: string;
            subject: string;
            /** @description t1, t2, …; never reused in a session */
            task_id: string;
        };
        Triggers: {
            /** @description Command prefixes */
            commands?: string[];
            /** @description Error signatures */
            errors?: string[];
            /** @description Globs of file paths */
            paths?: string[];
        };
        TurnData: {
            agent_id?: string;
            agent_type?: string;
            branch?: string;
            commit?: string;
            /** @description Set if the agent's context was compacted during or just before the turn. */
            compaction?: {
                /** @description 1 MiB at most. */
                summary?: string;
            };
            facets?: {
                [key: string]: string;
            };
            files?: string[];
            project?: string;
            /** @description 1 MiB at most. */
            prompt?: string;
            /** @description What the agent said between tool calls; 1 MiB in all. */
            remarks?: string[] | string;
            run_id?: string;
            served?: string[];
            session_id?: string;
            steps?: {
                command?: string;
                exit_code?: number;
                files?: string[];
                output?: string;
                tool: string;
            }[];
            /** @description The response; 1 MiB at most. */
            text?: string;
            user_id?: string;
        };
        WorkingMemory: {
            /** @description The files, symbols and packages that the facts name */
            entities: string[];
            /** @description One for each time that the session ended, oldest first */
            episodes: components["schemas"]["Episode"][];
            facts: string[];
            goal: string;
            session_id: string;
            /** @description The block to show an agent; empty when there is nothing to show */
            text: string;
            todos: components["schemas"]["Task"][];
        };
    };
    responses: never;
    parameters: never;
    requestBodies: never;
    headers: never;
    pathItems: never;
}
export type Briefing = components['schemas']['Briefing'];
export type BriefingRequest = components['schemas']['BriefingRequest'];
export type ContextReply = components['schemas']['ContextReply'];
export type ContextRequest = components['schemas']['ContextRequest'];
export type Cue = components['schemas']['Cue'];
export type CueReply = components['schemas']['CueReply'];
export type CueRequest = components['schemas']['CueRequest'];
export type DeletedEntries = components['schemas']['DeletedEntries'];
export type EntryFilter = components['schemas']['EntryFilter'];
export type EntryInput = components['schemas']['EntryInput'];
export type EntryQuery = components['schemas']['EntryQuery'];
export type Episode = components['schemas']['Episode'];
export type Evidence = components['schemas']['Evidence'];
export type Explanation = components['schemas']['Explanation'];
export type FoundEntries = components['schemas']['FoundEntries'];
export type FoundEntry = components['schemas']['FoundEntry'];
export type HistoryReply = components['schemas']['HistoryReply'];
export type HistoryRequest = components['schemas']['HistoryRequest'];
export type HistoryResult = components['schemas']['HistoryResult'];
export type Memory = components['schemas']['Memory'];
export type MemoryFilter = components['schemas']['MemoryFilter'];
export type MemoryPage = components['schemas']['MemoryPage'];
export type MemoryPatch = components['schemas']['MemoryPatch'];
export type NearMiss = components['schemas']['NearMiss'];
export type NewMemory = components['schemas']['NewMemory'];
export type OpenedStore = components['schemas']['OpenedStore'];
export type OpenStoreRequest = components['schemas']['OpenStoreRequest'];
export type RecallNotice = components['schemas']['RecallNotice'];
export type SessionChange = components['schemas']['SessionChange'];
export type SessionList = components['schemas']['SessionList'];
export type SessionSummary = components['schemas']['SessionSummary'];
export type StoredEntries = components['schemas']['StoredEntries'];
export type StoreSnapshot = components['schemas']['StoreSnapshot'];
export type Task = components['schemas']['Task'];
export type Triggers = components['schemas']['Triggers'];
export type TurnData = components['schemas']['TurnData'];
export type WorkingMemory = components['schemas']['WorkingMemory'];
export type $defs = Record<string, never>;
export type operations = Record<string, never>;
