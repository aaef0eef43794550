SELECT harness.define_tool('fetch_prices', function => 'shop.find_order');
