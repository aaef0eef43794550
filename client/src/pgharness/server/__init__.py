"""What "pgharness serve" answers over HTTP.  It needs the extra "server"."""
