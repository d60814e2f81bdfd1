order.push("café");
