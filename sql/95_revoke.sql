-- PostgreSQL opens a new routine to PUBLIC.  The update script closes only those that it adds.

REVOKE ALL ON ALL ROUTINES IN SCHEMA harness FROM PUBLIC;
