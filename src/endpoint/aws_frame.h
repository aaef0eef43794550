/*
 * aws_frame.h
 *		The frames of Amazon's binary event streams.
 */
#ifndef HARNESS_ENDPOINT_AWS_FRAME_H
#define HARNESS_ENDPOINT_AWS_FRAME_H

#define AWS_STREAM_TYPE "application/vnd.amazon.eventstream"

typedef struct AwsFrame
{
	size_t length;		 /* of all of it */
	const char *failure; /* the name of the exception that it reports, or NULL */
	const char *payload;
	size_t payload_length;
} AwsFrame;

typedef enum AwsFrameState
{
	AWS_FRAME_WHOLE,
	AWS_FRAME_PARTIAL,
	AWS_FRAME_DAMAGED
} AwsFrameState;

/* Reads the frame that the bytes begin with.  The payload points into them. */
extern AwsFrameState aws_frame_read(const char *bytes, size_t length, AwsFrame *frame);

#endif /* HARNESS_ENDPOINT_AWS_FRAME_H */
