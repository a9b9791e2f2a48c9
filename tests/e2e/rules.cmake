set(runtimes_rules 10) # all of this is in the agent; e2e.pending has what depends on the runtime
