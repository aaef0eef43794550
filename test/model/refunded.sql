-- Follows the demo's live scene, which only reports a model's failure, and makes that an error.

DO $$
BEGIN
    ASSERT (SELECT status = 'completed' FROM harness.runs WHERE agent = 'live_support'),
        'the model did not refund the order';
END $$;
