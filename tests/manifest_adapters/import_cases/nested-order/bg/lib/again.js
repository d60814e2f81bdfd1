order.push("again");
