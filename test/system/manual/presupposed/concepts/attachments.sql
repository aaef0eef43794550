CREATE TABLE uploads (id, photo) AS VALUES
    (1, '\x89504e470d0a1a0a0000000d494844520000000100000001'::bytea), (2, '%PDF-1.4 <</Type /Page>>');
