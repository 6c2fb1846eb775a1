package example;

import static org.junit.Assert.assertEquals;

import java.net.URI;
import org.junit.Test;

public class GreeterTest {
    @Test
    public void greets() throws Exception {
        var server = Greeter.start();
        var url = URI.create("http://localhost:" + server.getAddress().getPort()).toURL();
        assertEquals("hello", new String(url.openStream().readAllBytes()));
        server.stop(0);
    }
}
